// A fixed number of units, which callers take and give back in any amounts.
//
//     gort::semaphore memory(1 << 30);
//     const gort::semaphore_guard hold(memory, file.size());
//
// Requests are served strictly in order of arrival: a large one holds back smaller ones that would
// fit. What happened before a release is visible after every later acquire. The semaphore may be
// destroyed as soon as the last units are back, even if release() is still returning.
#pragma once

#include <gort/clock.hpp>
#include <gort/context.hpp>
#include <gort/detail/wait_limit.hpp>
#include <gort/detail/wait_list.hpp>
#include <gort/error.hpp>

#include <chrono>
#include <cstdint>
#include <mutex>
#include <source_location>
#include <stdexcept>
#include <utility>

namespace gort {

namespace detail {
struct semaphore_state {
    std::int64_t capacity;
    std::int64_t available;
    short_lock guard;
    wait_list waiters;
};
} // namespace detail

/// Every call throws std::invalid_argument for a negative number of units.
class semaphore {
    using site_type = std::source_location;

public:
    /// All units are free at first.
    constexpr explicit semaphore(std::int64_t capacity) : state_{capacity, capacity, {}, {}} {
        if (capacity < 0) throw std::invalid_argument("gort: negative semaphore capacity");
    }
    semaphore(const semaphore&) = delete;
    semaphore& operator=(const semaphore&) = delete;
    ~semaphore() = default;

    /// Throws std::invalid_argument for more than the capacity, since nothing could end that wait.
    void acquire(std::int64_t units = 1, site_type site = site_type::current());

    /// Fails with the context's error, and then has taken nothing. A request for more than the
    /// capacity waits for the context alone, and holds back nobody.
    [[nodiscard]] result<void> acquire(const context& scope, std::int64_t units = 1,
                                       site_type site = site_type::current());

    /// Fails if too few units are free, or if anyone waits.
    [[nodiscard]] bool try_acquire(std::int64_t units = 1);

    [[nodiscard]] bool try_acquire_for(interval length, std::int64_t units = 1,
                                       site_type site = site_type::current()) {
        return acquire_within(units, {site, length.after(clock::now())});
    }

    template <class Clock, class Duration>
    [[nodiscard]] bool try_acquire_until(std::chrono::time_point<Clock, Duration> deadline,
                                         std::int64_t units = 1,
                                         site_type site = site_type::current()) {
        return detail::attempt_until(
            deadline, site, [&](const auto& limit) { return acquire_within(units, limit); });
    }

    /// Never parks. Throws std::logic_error, and changes nothing, for more units than are taken.
    void release(std::int64_t units = 1);

    [[nodiscard]] constexpr std::int64_t capacity() const noexcept { return state_.capacity; }

private:
    bool acquire_within(std::int64_t units, const detail::wait_limit& limit);

    detail::semaphore_state state_;
};

/// Gives units back on any way out of a scope. It can be moved into the goroutine that uses them.
class semaphore_guard {
public:
    [[nodiscard]] explicit semaphore_guard(
        semaphore& source, std::int64_t units = 1,
        std::source_location site = std::source_location::current())
        : source_(&source), units_(units) {
        source.acquire(units, site);
    }
    /// For units that have been acquired already.
    [[nodiscard]] semaphore_guard(semaphore& source, std::int64_t units,
                                  std::adopt_lock_t /*held*/) noexcept
        : source_(&source), units_(units) {}
    semaphore_guard(semaphore_guard&& other) noexcept
        : source_(std::exchange(other.source_, nullptr)), units_(other.units_) {}
    semaphore_guard& operator=(semaphore_guard&&) = delete;
    // NOLINTNEXTLINE(bugprone-exception-escape): units released twice end the process, by name
    ~semaphore_guard() {
        if (source_ != nullptr) source_->release(units_);
    }

private:
    semaphore* source_;
    std::int64_t units_;
};

} // namespace gort
