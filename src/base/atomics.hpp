// All that the lock-free code needs from the machine. The model checks replace this header.
#pragma once

#include <gort/detail/wait_list.hpp>

#include <atomic>

namespace gort::detail {

template <class T>
using atomic = std::atomic<T>;
using lock_type = short_lock;

inline constexpr auto relaxed = std::memory_order_relaxed;
inline constexpr auto acquire = std::memory_order_acquire;
inline constexpr auto release_order = std::memory_order_release;
inline constexpr auto acquire_release = std::memory_order_acq_rel;

/// Orders earlier stores before later loads.
inline void full_fence() noexcept {
    std::atomic_thread_fence(std::memory_order_seq_cst);
}

/// Orders against this thread's signal handlers, and against another thread's heavy_fence().
inline void light_fence() noexcept {
    std::atomic_signal_fence(std::memory_order_seq_cst);
}

/// Makes a full fence on every running thread of the process. False if the kernel refuses.
bool heavy_fence() noexcept;
/// Must come first. Quick only while the process has one thread.
void enable_heavy_fence() noexcept;

} // namespace gort::detail
