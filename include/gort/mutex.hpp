// Mutual exclusion. A goroutine that has to wait parks and frees its thread; a plain thread blocks.
//
//     constinit gort::mutex lock;
//     const std::lock_guard hold(lock);
//
// What happened before an unlock is visible after every later lock. A mutex has no owner: it may be
// held across a park and unlocked by anyone, and locking it twice waits for ever. It may be
// destroyed as soon as it is unlocked, even if an earlier holder is still returning from unlock().
//
// Whoever is running may take a free mutex ahead of those who wait. Once a waiter has been passed
// over for a millisecond, the mutex goes from waiter to waiter in order of arrival.
#pragma once

#include <gort/clock.hpp>
#include <gort/context.hpp>
#include <gort/detail/lock_state.hpp>
#include <gort/detail/wait_limit.hpp>
#include <gort/error.hpp>
#include <gort/thread_safety.hpp>

#include <chrono>
#include <mutex>
#include <source_location>

namespace gort {

class GORT_THREAD_SAFETY(capability("mutex")) mutex {
    using site_type = std::source_location;

public:
    constexpr mutex() noexcept = default;
    mutex(const mutex&) = delete;
    mutex& operator=(const mutex&) = delete;
    ~mutex() = default;

    void lock(site_type site = site_type::current()) noexcept
        GORT_THREAD_SAFETY(acquire_capability());

    /// Fails with the context's error, and then the mutex has not been taken.
    [[nodiscard]] result<void> lock(const context& scope,
                                    site_type site = site_type::current()) noexcept;

    /// Fails only if the mutex is held.
    [[nodiscard]] bool try_lock() noexcept GORT_THREAD_SAFETY(try_acquire_capability(true));

    [[nodiscard]] bool try_lock_for(interval length, site_type site = site_type::current()) noexcept
        GORT_THREAD_SAFETY(try_acquire_capability(true)) {
        return lock_within({site, length.after(clock::now())});
    }

    template <class Clock, class Duration>
    [[nodiscard]] bool try_lock_until(std::chrono::time_point<Clock, Duration> deadline,
                                      site_type site = site_type::current())
        GORT_THREAD_SAFETY(try_acquire_capability(true)) {
        return detail::attempt_until(deadline, site,
                                     [this](const auto& limit) { return lock_within(limit); });
    }

    /// Never parks. Ends the process with a report if the mutex is free.
    void unlock() noexcept GORT_THREAD_SAFETY(release_capability());

    /// Ends the process with a report if the mutex is free, and tells Clang that it is held.
    void assert_held() const noexcept GORT_THREAD_SAFETY(assert_capability());

private:
    bool lock_within(const detail::wait_limit& limit) noexcept;

    detail::mutex_state state_;
};

} // namespace gort
