// Waiting, under a lock, until something becomes true.
//
//     std::unique_lock hold(lock);
//     changed.wait(hold, [&] { return !queue.empty(); });
//
// The lock is anything with lock() and unlock(): a mutex itself, a std::unique_lock, a
// std::shared_lock. Every wait returns with it held again, however long that takes, and only the
// lock makes writes visible.
//
// Except by a clock that is set back, a wait never ends spuriously. A notification goes to those
// who were waiting when it was made, oldest first, and is forgotten if there are none. A wait that
// reports a timeout or a cancellation has used up no notification. The condition variable may be
// destroyed as soon as all its waiters have been notified.
#pragma once

#include <gort/clock.hpp>
#include <gort/context.hpp>
#include <gort/detail/wait_limit.hpp>
#include <gort/detail/wait_list.hpp>
#include <gort/error.hpp>
#include <gort/thread_safety.hpp>

#include <chrono>
#include <concepts>
#include <condition_variable>
#include <memory>
#include <source_location>
#include <utility>

namespace gort {

template <class Lock>
concept basic_lockable = requires(Lock& lock) {
    lock.lock();
    lock.unlock();
};

class condition_variable {
    using site_type = std::source_location;

public:
    constexpr condition_variable() noexcept = default;
    condition_variable(const condition_variable&) = delete;
    condition_variable& operator=(const condition_variable&) = delete;
    ~condition_variable();

    /// Neither needs the lock, and neither parks.
    void notify_one() noexcept;
    void notify_all() noexcept;

    template <basic_lockable Lock>
    void wait(Lock& lock, site_type site = site_type::current()) {
        wait_within(lock, {site});
    }

    template <basic_lockable Lock, std::predicate Ready>
    void wait(Lock& lock, Ready ready, site_type site = site_type::current()) {
        while (!ready()) wait_within(lock, {site});
    }

    /// Fails with the context's error.
    template <basic_lockable Lock>
    [[nodiscard]] result<void> wait(const context& scope, Lock& lock,
                                    site_type site = site_type::current()) {
        if (wait_within(lock, {.site = site, .scope = &scope})) return {};
        return std::unexpected(scope.err());
    }

    /// Succeeds if `ready()` holds, even if the context is done.
    template <basic_lockable Lock, std::predicate Ready>
    [[nodiscard]] result<void> wait(const context& scope, Lock& lock, Ready ready,
                                    site_type site = site_type::current()) {
        if (wait_within(lock, {.site = site, .scope = &scope}, ready)) return {};
        return std::unexpected(scope.err());
    }

    template <basic_lockable Lock>
    std::cv_status wait_for(Lock& lock, interval length, site_type site = site_type::current()) {
        return wait_until(lock, length.after(clock::now()), site);
    }

    /// Returns the last value of `ready()`, as does wait_until().
    template <basic_lockable Lock, std::predicate Ready>
    bool wait_for(Lock& lock, interval length, Ready ready, site_type site = site_type::current()) {
        return wait_within(lock, {site, length.after(clock::now())}, ready);
    }

    template <basic_lockable Lock, class Clock, class Duration>
    std::cv_status wait_until(Lock& lock, std::chrono::time_point<Clock, Duration> deadline,
                              site_type site = site_type::current()) {
        // The lock is taken again between attempts, and a notification could pass unseen in the
        // gap. So if another clock turns out to be behind, that counts as a wake-up.
        bool attempted = false;
        const bool woken = detail::attempt_until(deadline, site, [&](const auto& limit) {
            return std::exchange(attempted, true) || wait_within(lock, limit);
        });
        return woken ? std::cv_status::no_timeout : std::cv_status::timeout;
    }

    template <basic_lockable Lock, class Clock, class Duration, std::predicate Ready>
    bool wait_until(Lock& lock, std::chrono::time_point<Clock, Duration> deadline, Ready ready,
                    site_type site = site_type::current()) {
        return detail::attempt_until(
            deadline, site, [&](const auto& limit) { return wait_within(lock, limit, ready); });
    }

private:
    /// Returns whether it was notified.
    bool unlock_and_wait(void* lock, void (*unlock)(void*),
                         const detail::wait_limit& limit) noexcept;

    template <class Lock>
    bool wait_within(Lock& lock, const detail::wait_limit& limit) GORT_NO_THREAD_SAFETY_ANALYSIS {
        if (limit.is_cancelled()) return false;
        const auto unlock = [](void* held) GORT_NO_THREAD_SAFETY_ANALYSIS {
            static_cast<Lock*>(held)->unlock();
        };
        const bool notified = unlock_and_wait(std::addressof(lock), unlock, limit);
        if constexpr (requires { lock.lock(limit.site); }) {
            lock.lock(limit.site);
        } else {
            lock.lock();
        }
        return notified;
    }

    template <class Lock, class Ready>
    bool wait_within(Lock& lock, const detail::wait_limit& limit, Ready& ready) {
        while (!ready()) {
            if (!wait_within(lock, limit)) return ready();
        }
        return true;
    }

    detail::short_lock guard_;
    detail::wait_list waiters_;
};

} // namespace gort
