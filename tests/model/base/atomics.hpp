// Stands in for src/base/atomics.hpp, so that Relacy runs the shipped lock-free code.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <mutex>
#include <source_location>
#include <utility>

#include <relacy/relacy.hpp>

// Relacy redefines these for code that is written against it.
#undef new
#undef delete
#undef errno

namespace gort::detail {

inline constexpr auto relaxed = rl::mo_relaxed;
inline constexpr auto acquire = rl::mo_acquire;
inline constexpr auto release_order = rl::mo_release;
inline constexpr auto acquire_release = rl::mo_acq_rel;

/// Puts the caller's line into the history that Relacy prints for a failure.
struct here : rl::debug_info {
    here(std::source_location site = std::source_location::current())
        : debug_info("", site.file_name(), site.line()) {}
};

template <class T>
class atomic {
public:
    atomic(T initial = {}) { store(initial, relaxed); }

    T load(rl::memory_order order, here site = {}) const { return cell_.load(order, site); }
    void store(T value, rl::memory_order order, here site = {}) { cell_.store(value, order, site); }
    T exchange(T value, rl::memory_order order, here site = {}) {
        return cell_.exchange(value, order, site);
    }
    T fetch_add(T amount, rl::memory_order order, here site = {}) {
        return cell_.fetch_add(amount, order, site);
    }
    T fetch_sub(T amount, rl::memory_order order, here site = {}) {
        return cell_.fetch_sub(amount, order, site);
    }
    T fetch_or(T bits, rl::memory_order order, here site = {}) {
        return cell_.fetch_or(bits, order, site);
    }
    T fetch_and(T bits, rl::memory_order order, here site = {}) {
        return cell_.fetch_and(bits, order, site);
    }
    bool compare_exchange_weak(T& expected, T wanted, rl::memory_order success,
                               rl::memory_order failure, here site = {}) {
        return cell_.compare_exchange_weak(expected, wanted, success, site, failure, site);
    }
    bool compare_exchange_strong(T& expected, T wanted, rl::memory_order success,
                                 rl::memory_order failure, here site = {}) {
        return cell_.compare_exchange_strong(expected, wanted, success, site, failure, site);
    }

private:
    rl::atomic<T> cell_;
};

class lock_type {
public:
    void lock(here site = {}) { mutex_.lock(site); }
    bool try_lock(here site = {}) { return mutex_.try_lock(site); }
    void unlock(here site = {}) { mutex_.unlock(site); }

private:
    rl::mutex mutex_;
};

inline void full_fence(here site = {}) {
    rl::atomic_thread_fence(rl::mo_seq_cst, site);
}

inline bool has_heavy_fence = true;

inline void light_fence() {}

inline bool heavy_fence(here site = {}) {
    if (has_heavy_fence) rl::systemwide_fence(site);
    return has_heavy_fence;
}

} // namespace gort::detail
