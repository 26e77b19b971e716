// What a failed run tells its user.
#pragma once

#include "base/nanos.hpp"

#include <gort/simulate.hpp>

#include <array>
#include <cstdint>
#include <source_location>
#include <span>
#include <string>

namespace gort::detail {

struct goroutine;

/// The most recent things that goroutines did.
class step_log {
public:
    struct step {
        nanos time;
        std::uint64_t id; // zero for the clock
        const char* action;
        const char* object; // follows the action
        std::source_location site;
    };

    void clear() noexcept { count_ = 0; }
    void add(const step& taken) noexcept { ring_[count_++ % ring_.size()] = taken; }
    [[nodiscard]] std::string text() const;

private:
    std::array<step, 32> ring_{};
    std::uint64_t count_ = 0;
};

/// How one run went wrong.
struct verdict {
    failure_kind kind;
    std::string cause;
    std::exception_ptr exception = nullptr;
};

/// " at file:line", or nothing for an empty site.
std::string at_site(std::source_location site);

/// The type and the message of the exception that is being handled.
std::string describe_current_exception();

std::string describe_goroutines(std::span<const goroutine* const> remaining);

} // namespace gort::detail
