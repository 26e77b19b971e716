#pragma once

#include "base/nanos.hpp"

#include <cstdint>
#include <source_location>

namespace gort::detail {

class runtime_call;
class waiter;
struct goroutine;

/// The seam through which a simulator runs the shipped code: it is the clock of a scheduler that
/// has no threads, and makes all of its choices. Every call on such a scheduler is observed.
class driver {
public:
    virtual ~driver() = default;

    /// Names the present run. Unique in the process, and never zero.
    [[nodiscard]] virtual std::uint64_t run_id() const noexcept = 0;
    [[nodiscard]] virtual std::uint64_t seed() const noexcept = 0;
    virtual nanos now() noexcept = 0;
    virtual std::uint32_t choose(std::uint32_t bound) noexcept = 0;

    /// Outside the runtime, in place of run_closure().
    virtual void run(goroutine& self) noexcept = 0;

    // Inside a call of the running goroutine.

    /// With no lock held, on the way into or out of gort. Others may run before it returns.
    virtual void offer_switch(runtime_call& call) noexcept = 0;
    /// `action` is a literal that follows the goroutine's name: "sends".
    virtual void note(const goroutine* self, const char* action,
                      std::source_location site) noexcept = 0;
    virtual void note_wait(goroutine& self, waiter& waiting) noexcept = 0;
    /// With no lock held: fails the run for touching `thing`, which is a literal.
    [[noreturn]] virtual void refuse(runtime_call& call, const char* thing,
                                     std::source_location site) noexcept = 0;
};

} // namespace gort::detail
