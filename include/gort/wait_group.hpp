// Waiting for a number of things to finish.
//
//     gort::wait_group group;
//     for (auto& job : jobs) group.go([&job] { job.run(); });
//     group.wait();
//
// What happened before each done() is visible after wait(). The group may be destroyed as soon as
// wait() returns.
#pragma once

#include <gort/detail/wait_list.hpp>
#include <gort/error.hpp>
#include <gort/go.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <utility>

namespace gort {

class context;

namespace detail {
struct wait_group_access;
/// Whether the caller is a goroutine that `group->go()` started. Only the address is used.
bool counts_caller(const wait_group* group) noexcept;
} // namespace detail

class wait_group {
public:
    constexpr wait_group(std::source_location site = std::source_location::current()) noexcept
        : made_at_(site) {}
    wait_group(const wait_group&) = delete;
    wait_group& operator=(const wait_group&) = delete;
    /// Waits. Dumps and traces show that at the line that made the group.
    ~wait_group();

    /// Like gort::go, and counts the goroutine until it has ended and its captures are destroyed.
    template <class... Args>
    void go(detail::callable_with<Args...> function, Args&&... arguments) {
        function.start(nullptr, this, std::forward<Args>(arguments)...);
    }

    template <class... Args>
    void go(const go_options& options, detail::callable_with<Args...> function,
            Args&&... arguments) {
        function.start(&options, this, std::forward<Args>(arguments)...);
    }

    /// Throws std::logic_error, and changes nothing, if the count would fall below zero.
    void add(std::ptrdiff_t count = 1);
    void done() { add(-1); }

    /// Returns once the count is zero. The group can then be used again.
    void wait(std::source_location site = std::source_location::current());

    /// Fails if the context is done while the count is above zero.
    [[nodiscard]] result<void> wait(const context& limit,
                                    std::source_location site = std::source_location::current());

private:
    friend detail::wait_group_access;

    std::atomic<std::int64_t> state_{0}; // twice the count, plus one while anyone waits
    detail::short_lock lock_;
    detail::wait_list waiters_;
    std::source_location made_at_;
};

} // namespace gort
