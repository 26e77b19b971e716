// Observers that come and go while the program runs. Unlike a sanitizer or a driver they must see
// goroutines that parked before they came, so this word is tested anew on each side of a switch.
#pragma once

#include "base/atomics.hpp"
#include "base/system.hpp"

#include <atomic>
#include <cstdint>

namespace gort::detail {

class [[gnu::visibility("hidden")]] observers {
public:
    static constexpr std::uint32_t tracer = 1;
    static constexpr std::uint32_t hooks = 2;
    /// GORT_TRACE is set, and has yet to be acted on.
    static constexpr std::uint32_t tracer_wanted = 4;
    static constexpr std::uint32_t wait_profile = 8;

    /// The race detector is present, so the order of woken goroutines is varied.
    static constexpr std::uint32_t shuffler = 16;

    /// A glance. Each observer orders its own state.
    [[gnu::always_inline]] static bool any() noexcept { return word_.load(relaxed) != 0; }
    static bool has(std::uint32_t one) noexcept { return (word_.load(relaxed) & one) != 0; }

    static void add(std::uint32_t one) noexcept { word_.fetch_or(one); }
    static void remove(std::uint32_t one) noexcept { word_.fetch_and(~one); }

private:
    alignas(cache_line) constinit static inline std::atomic<std::uint32_t> word_{0};
};

} // namespace gort::detail
