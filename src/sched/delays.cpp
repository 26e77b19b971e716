#include "sched/delays.hpp"

#include "sched/worker.hpp"

#include <algorithm>
#include <cmath>

namespace gort::detail {
namespace {

/// A sample costs about a thousandth of this.
constexpr nanos sample_interval = 100 * microsecond;
constexpr nanos lull = 10 * sample_interval;
constexpr std::uint32_t largest_weight_log2 = 16;
constexpr std::uint64_t stamp_mask = (std::uint64_t{1} << delay_stamp::time_bits) - 1;

delay_stamp& stamp_of(goroutine& one) noexcept {
    return (one.needs_now() & switch_needs::pinned) != 0 ? one.pinned_to->pinned_stamp : one.stamp;
}

/// Trials up to the first success. Such a count has no memory, so it may be dropped at any time.
std::uint32_t draw_gap(std::uint64_t& random_state, std::uint32_t weight_log2) noexcept {
    if (weight_log2 == 0) return 1;
    constexpr std::uint32_t steps = 1U << 31;
    const double uniform = (worker::draw(random_state, steps) + 0.5) / steps;
    return 1 +
           static_cast<std::uint32_t>(std::log(uniform) / std::log1p(-1.0 / (1U << weight_log2)));
}

} // namespace

void delay_counts::add(nanos delay, std::uint64_t weight) noexcept {
    const auto& bounds = delay_histogram::bounds;
    const auto bucket = std::ranges::lower_bound(bounds, delay) - bounds.begin();
    counts_[static_cast<std::size_t>(bucket)].fetch_add(weight, relaxed);
    sum_.fetch_add(static_cast<double>(delay) * static_cast<double>(weight), relaxed);
}

void delay_counts::add_to(delay_histogram& total) const noexcept {
    for (std::size_t i = 0; i < counts_.size(); ++i) total.counts[i] += counts_[i].load(relaxed);
    total.sum += std::chrono::duration<double, std::nano>(sum_.load(relaxed));
}

void delay_sampler::take(goroutine& runnable) noexcept {
    const nanos now = real_now();
    begin_delay(runnable, now, weight_log2_);

    // At the pace of the last gap, and the present weight, samples would come this far apart.
    const nanos elapsed = std::min(now - std::exchange(taken_at_, now), second);
    const nanos spacing = (elapsed << weight_log2_) / gap_;
    if (2 * spacing < sample_interval) {
        weight_log2_ = std::min(weight_log2_ + 1, largest_weight_log2);
    } else if (spacing > 2 * sample_interval && weight_log2_ != 0) {
        weight_log2_ = weight_log2_ - 1;
    }
    random_state_ += static_cast<std::uint64_t>(now);
    countdown_ = gap_ = draw_gap(random_state_, weight_log2_);
}

void delay_sampler::follow_lull(nanos now) noexcept {
    if (now - taken_at_ < lull) return;
    countdown_ = gap_ = 1;
    weight_log2_ = 0;
}

void begin_delay(goroutine& runnable, nanos now, std::uint32_t weight_log2) noexcept {
    const std::uint8_t needs = runnable.needs_now();
    if ((needs & (switch_needs::driver | switch_needs::timed)) != 0) return;
    stamp_of(runnable) = {static_cast<std::uint64_t>(now) & stamp_mask, weight_log2 & 63U};
    runnable.set_needs(needs | switch_needs::timed);
}

void end_delay(worker& thread, goroutine& timed) noexcept {
    const delay_stamp stamp = stamp_of(timed);
    timed.set_needs(timed.needs_now() & static_cast<std::uint8_t>(~switch_needs::timed));
    const std::uint64_t delay = (static_cast<std::uint64_t>(real_now()) - stamp.time) & stamp_mask;
    if (delay > stamp_mask / 2) return; // the cores' clocks disagree
    thread.delays.add(static_cast<nanos>(delay), std::uint64_t{1} << stamp.weight_log2);
}

} // namespace gort::detail
