#include "trace/ticks.hpp"

#include "base/system.hpp"

#include <array>

namespace gort::detail::trace {

// The kernel keeps time by the counter only if it runs evenly and in step on all cores.
void ticks::choose_source() noexcept {
    constexpr const char* source =
        "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    std::array<char, 32> room;
    counter_is_sound_ = read_small_file(source, room).starts_with("tsc");
}

// The closest of a few readings, since the thread may be interrupted in one.
ticks::moment ticks::on_both_clocks() noexcept {
    moment best{};
    std::uint64_t narrowest = ~std::uint64_t{0};
    for (int attempt = 0; attempt < 4; ++attempt) {
        const std::uint64_t before = now();
        const nanos time = real_now();
        if (const std::uint64_t width = now() - before; width < narrowest) {
            narrowest = width;
            best = {before + (width / 2), time};
        }
    }
    return best;
}

} // namespace gort::detail::trace
