// A lock for many readers or one writer.
//
//     gort::shared_mutex lock;
//     { const std::shared_lock reading(lock); look(table); }
//     { const std::lock_guard writing(lock); change(table); }
//
// A waiting writer keeps new readers out, and its unlock lets in every queued reader before the
// next writer, so neither side starves. A reader that locks again can therefore deadlock.
//
// What a writer did is visible to every later holder, and what a reader did to every later writer.
// Like a mutex, it has no owner and may be destroyed as soon as it is unlocked.
#pragma once

#include <gort/clock.hpp>
#include <gort/context.hpp>
#include <gort/detail/lock_state.hpp>
#include <gort/detail/wait_limit.hpp>
#include <gort/error.hpp>
#include <gort/thread_safety.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <shared_mutex>
#include <source_location>

namespace gort {

namespace detail {

struct reader_stripe;

/// See reader_counts.hpp. The first and last members never share a cache line, since a load from
/// the line of an atomic update waits for it.
struct shared_mutex_state {
    // Written under the guard, or by a writer that found the lock unused.
    std::atomic<reader_stripe*> open_stripes{nullptr}; // `stripes`, while new readers use them
    std::atomic<std::uint32_t> stripe_mask{0};
    std::atomic<std::uint32_t> favoured{0};       // a processor that has had the lock to itself
    std::atomic<std::uint64_t> favoured_count{1}; // its readers; shut at first
    std::atomic<bool> writing{false}; // a writer holds the lock, rather than waits for it
    std::atomic<reader_stripe*> stripes{nullptr};
    std::atomic<std::uint64_t> leaving{0}; // readers that the writer waits for
    wait_list writer;
    wait_list readers;

    mutex_state turn; // among writers
    short_lock guard;
    std::atomic<std::uint32_t> overlaps{0}; // of readers, since the last write
    std::atomic<std::uint64_t> central{0};
};

} // namespace detail

class GORT_THREAD_SAFETY(capability("shared_mutex")) shared_mutex {
    using site_type = std::source_location;

public:
    constexpr shared_mutex() noexcept = default;
    shared_mutex(const shared_mutex&) = delete;
    shared_mutex& operator=(const shared_mutex&) = delete;
    ~shared_mutex();

    // Writing.

    void lock(site_type site = site_type::current()) noexcept
        GORT_THREAD_SAFETY(acquire_capability());

    /// Fails with the context's error, and then lets in the readers that it had kept out.
    [[nodiscard]] result<void> lock(const context& scope,
                                    site_type site = site_type::current()) noexcept;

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

    /// Never parks. Ends the process with a report unless a writer holds the lock.
    void unlock() noexcept GORT_THREAD_SAFETY(release_capability());

    /// Ends the process with a report unless a writer holds the lock, and tells Clang that one
    /// does.
    void assert_held() const noexcept GORT_THREAD_SAFETY(assert_capability());

    // Reading.

    void lock_shared(site_type site = site_type::current()) noexcept
        GORT_THREAD_SAFETY(acquire_shared_capability());

    /// Fails with the context's error, and then the lock has not been taken.
    [[nodiscard]] result<void> lock_shared(const context& scope,
                                           site_type site = site_type::current()) noexcept;

    /// Fails if a writer holds the lock or waits for its readers.
    [[nodiscard]] bool try_lock_shared() noexcept
        GORT_THREAD_SAFETY(try_acquire_shared_capability(true));

    [[nodiscard]] bool try_lock_shared_for(interval length,
                                           site_type site = site_type::current()) noexcept
        GORT_THREAD_SAFETY(try_acquire_shared_capability(true)) {
        return lock_shared_within({site, length.after(clock::now())});
    }

    template <class Clock, class Duration>
    [[nodiscard]] bool try_lock_shared_until(std::chrono::time_point<Clock, Duration> deadline,
                                             site_type site = site_type::current())
        GORT_THREAD_SAFETY(try_acquire_shared_capability(true)) {
        return detail::attempt_until(
            deadline, site, [this](const auto& limit) { return lock_shared_within(limit); });
    }

    /// Never parks. Ends the process with a report unless a reader holds the lock.
    void unlock_shared() noexcept GORT_THREAD_SAFETY(release_shared_capability());

    /// Ends the process with a report if the lock is free, and tells Clang that it may be read.
    void assert_held_shared() const noexcept GORT_THREAD_SAFETY(assert_shared_capability());

private:
    bool lock_within(const detail::wait_limit& limit) noexcept;
    bool lock_shared_within(const detail::wait_limit& limit) noexcept;

    mutable detail::shared_mutex_state state_;
};

} // namespace gort
