#include "sim/schedule.hpp"

#include "sched/goroutine.hpp"

#include <algorithm>
#include <bit>

namespace gort::detail {
namespace {

constexpr std::uint64_t horizon_bits = 0xf;
constexpr std::uint32_t least_horizon = 4;
/// Short enough to type, and to be a plain integer literal.
constexpr std::uint64_t seed_bits = (std::uint64_t{1} << 44) - 1;
constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

/// The finaliser of SplitMix64. Unlike the standard distributions, it is the same everywhere.
std::uint64_t scramble(std::uint64_t bits) noexcept {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

} // namespace

std::uint64_t schedule::next_seed(std::uint64_t previous, std::uint64_t choices) noexcept {
    const auto doublings = static_cast<std::uint64_t>(std::bit_width(choices / least_horizon));
    return (scramble(previous + golden_ratio) & seed_bits & ~horizon_bits) |
           std::min(doublings, horizon_bits);
}

void schedule::reset(std::uint64_t seed) noexcept {
    random_state_ = scramble(seed);
    choices_ = 0;
    ready_.clear();
    by_priority_ = draw(2) == 0;
    switch_odds_ = std::uint32_t{1} << draw(4);
    horizon_ = least_horizon << (seed & horizon_bits);
    lowest_ = 0;
    begin_horizon();
}

std::uint64_t schedule::next_random() noexcept {
    return scramble(random_state_ += golden_ratio);
}

std::uint32_t schedule::draw(std::uint32_t bound) noexcept {
    return static_cast<std::uint32_t>(((next_random() >> 32) * bound) >> 32);
}

void schedule::begin_horizon() noexcept {
    salt_ = next_random();
    horizon_ends_ = choices_ + std::max<std::uint64_t>(horizon_, ready_.size());
    demotions_ = {};
    for (std::uint32_t count = draw(most_demotions + 1); count-- > 0;) {
        demotions_[count].at = choices_ + 1 + draw(horizon_);
    }
    for (entry& one : ready_) one.priority = priority_of(one.who);
    std::make_heap(ready_.begin(), ready_.end());
}

// Demoted actors are negative. Priorities never tie, so the heap's own order decides nothing.
std::int64_t schedule::priority_of(actor who) noexcept {
    if (who == nullptr) return static_cast<std::int64_t>(next_random() >> 1);
    auto priority = static_cast<std::int64_t>(scramble(who->id ^ salt_) >> 1);
    for (const demotion& one : demotions_) {
        if (one.id == who->id) priority = std::min(priority, one.priority);
    }
    return priority;
}

void schedule::push(entry added) {
    ready_.push_back(added);
    if (by_priority_) std::push_heap(ready_.begin(), ready_.end());
}

void schedule::add(actor runnable) {
    push({by_priority_ ? priority_of(runnable) : 0, runnable});
}

void schedule::add_behind_others(actor runnable) {
    push({--lowest_, runnable});
}

schedule::actor schedule::take() noexcept {
    if (by_priority_) {
        if (ready_.size() > 1 && ++choices_ > horizon_ends_) begin_horizon();
        std::pop_heap(ready_.begin(), ready_.end());
    } else if (ready_.size() > 1) {
        ++choices_;
        std::swap(ready_[draw(static_cast<std::uint32_t>(ready_.size()))], ready_.back());
    }
    const actor taken = ready_.back().who;
    ready_.pop_back();
    return taken;
}

schedule::actor schedule::take_or_keep(actor running) {
    if (!by_priority_ && draw(switch_odds_) != 0) {
        ++choices_;
        return running;
    }
    for (demotion& one : demotions_) {
        if (one.id == 0 && one.at != 0 && one.at <= choices_ + 1) one = {0, running->id, --lowest_};
    }
    add(running);
    return take();
}

} // namespace gort::detail
