// Keeps parked goroutines on their stacks while a dump reads them, at the cost of a load to others.
//
// Whoever resumes a goroutine, or frees its name, first withdraws the pointer to it and then asks
// whether its record is inspected. The inspector publishes a range of records and then reads those
// pointers. Its heavy fence stands for both sides' fences, so at least one sees the other.
#pragma once

#include "base/atomics.hpp"

#include <gort/detail/wait_list.hpp>

#include <atomic>
#include <cstddef>
#include <span>

namespace gort::detail {

class [[gnu::visibility("hidden")]] inspection {
public:
    /// There is one inspector at a time, who holds this.
    static short_lock& turn() noexcept { return turn_; }

    static void begin(std::span<const std::byte> records) noexcept;
    static void begin_on_everything() noexcept;
    static void end() noexcept;

    // For the other side, after withdrawing a pointer.

    [[gnu::always_inline]] static bool is_under_way() noexcept {
        light_fence();
        // Acquire pairs with the release in end(): the inspector has finished reading.
        return start_.load(acquire) != 0;
    }
    static bool covers(const void* record) noexcept;

private:
    static void publish(std::uintptr_t start, std::size_t bytes) noexcept;

    constinit static inline short_lock turn_;
    constinit static inline std::atomic<std::uintptr_t> start_{0};
    constinit static inline std::atomic<std::size_t> bytes_{0};
};

} // namespace gort::detail
