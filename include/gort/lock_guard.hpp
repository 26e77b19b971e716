// Guards that hold a mutex or shared_mutex for a scope.
//
//     const gort::lock_guard hold(lock);
//     const gort::shared_lock_guard reading(table_lock);
//
// The standard wrappers work too. These add two things: Clang's thread-safety analysis follows
// them, and a goroutine that waits in one is shown at the caller's line, not in a standard header.
#pragma once

#include <gort/thread_safety.hpp>

#include <mutex>
#include <source_location>

namespace gort {

template <class Mutex>
class GORT_THREAD_SAFETY(scoped_lockable) lock_guard {
public:
    [[nodiscard]] explicit lock_guard(Mutex& lock,
                                      std::source_location site = std::source_location::current())
        GORT_THREAD_SAFETY(acquire_capability(lock))
        : lock_(lock) {
        lock.lock(site);
    }
    [[nodiscard]] lock_guard(Mutex& lock, std::adopt_lock_t /*held*/) noexcept GORT_REQUIRES(lock)
        : lock_(lock) {}
    lock_guard(const lock_guard&) = delete;
    lock_guard& operator=(const lock_guard&) = delete;
    ~lock_guard() GORT_THREAD_SAFETY(release_capability()) { lock_.unlock(); }

private:
    Mutex& lock_;
};

template <class Mutex>
class GORT_THREAD_SAFETY(scoped_lockable) shared_lock_guard {
public:
    [[nodiscard]] explicit shared_lock_guard(
        Mutex& lock, std::source_location site = std::source_location::current())
        GORT_THREAD_SAFETY(acquire_shared_capability(lock))
        : lock_(lock) {
        lock.lock_shared(site);
    }
    [[nodiscard]] shared_lock_guard(Mutex& lock, std::adopt_lock_t /*held*/) noexcept
        GORT_REQUIRES_SHARED(lock)
        : lock_(lock) {}
    shared_lock_guard(const shared_lock_guard&) = delete;
    shared_lock_guard& operator=(const shared_lock_guard&) = delete;
    ~shared_lock_guard() GORT_THREAD_SAFETY(release_capability()) { lock_.unlock_shared(); }

private:
    Mutex& lock_;
};

} // namespace gort
