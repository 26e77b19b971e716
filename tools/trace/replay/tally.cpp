#include "replay/tally.hpp"

#include <algorithm>

namespace gort::trace_tool {

void tally::on_row(const row& next, const cast& so_far) {
    const std::uint64_t number = rows_++;
    if (number == 0) find_gaps(so_far);
    grow(so_far);
    if (next.kind == row_kind::mark) return;
    if (next.kind != row_kind::state) return take_operation(next, so_far);

    spell& current = spells_[next.goroutine];
    if (current.state == state_kind::runnable && next.state == state_kind::runnable) return;
    end_spell(next.goroutine, next.time, so_far);
    current = {
        .start = next.time, .row_number = number, .state = next.state, .reason = next.reason};
    if (next.state == state_kind::waiting) {
        current.site = next.site;
        current.channel = next.channel;
        current.wait = next.wait;
    }
}

totals tally::finish(const cast& whole, nanos end) {
    grow(whole);
    for (std::uint32_t index = 1; index < spells_.size(); ++index) end_spell(index, end, whole);

    std::map<time_key, time_spent> merged;
    for (const auto& [key, part] : times_) {
        const auto [known_site, goroutine, state, wait, site] = key;
        const std::uint32_t start_site =
            goroutine != 0 ? whole.goroutines[goroutine].start_site : known_site;
        time_spent& sum = merged[{start_site, 0, state, wait, site}];
        sum = {start_site, state, wait, site, sum.total + part.total, sum.count + part.count};
    }
    for (const auto& [key, sum] : merged) totals_.times.push_back(sum);
    std::ranges::sort(totals_.times, std::greater{}, &time_spent::total);
    return std::move(totals_);
}

void tally::find_gaps(const cast& so_far) {
    gaps_.push_back({0, 0, 0});
    for (const loss& next : so_far.losses) {
        gap& last = gaps_.back();
        if (next.start <= last.end) {
            last.end = std::max(last.end, next.end);
        } else {
            gaps_.push_back({next.start, next.end, last.earlier + last.end - last.start});
        }
    }
}

nanos tally::certain_time(nanos from, nanos to) const {
    const auto lost_before = [&](nanos time) {
        const gap& last = *(std::ranges::upper_bound(gaps_, time, {}, &gap::start) - 1);
        return last.earlier + std::min(time, last.end) - last.start;
    };
    return to - from - (lost_before(to) - lost_before(from));
}

void tally::grow(const cast& so_far) {
    spells_.resize(so_far.goroutines.size());
    channels_.resize(so_far.channels.size());
    totals_.channels.resize(so_far.channels.size());
}

void tally::end_spell(std::uint32_t goroutine, nanos time, const cast& so_far) {
    const spell& ended = spells_[goroutine];
    if (ended.state == state_kind::unknown || ended.state == state_kind::ended) return;
    const std::uint32_t start_site = so_far.goroutines[goroutine].start_site;
    time_spent& sum =
        times_[{start_site, start_site == 0 ? goroutine : 0, ended.state, ended.wait, ended.site}];
    const nanos length =
        is_on_thread(ended.state) ? time - ended.start : certain_time(ended.start, time);
    sum.total += static_cast<double>(length);
    ++sum.count;
    if (ended.state == state_kind::runnable || ended.state == state_kind::suspended) {
        note_delay({ended.row_number, goroutine, ended.start, length, ended.reason});
    }
    advance_channel(ended.channel, time, so_far);
}

void tally::note_delay(const delay& next) {
    std::vector<delay>& worst = totals_.delays;
    if (worst.size() == totals::most_delays) {
        if (next.duration <= worst.back().duration) return;
        worst.pop_back();
    }
    worst.insert(std::ranges::upper_bound(worst, next.duration, std::greater{}, &delay::duration),
                 next);
}

void tally::take_operation(const row& next, const cast& so_far) {
    channel_state& channel = channels_[next.channel];
    if (next.kind == row_kind::make_channel) channel.since = next.time;
    advance_channel(next.channel, next.time, so_far);
    channel.fill = next.value;
    channel.has_fill = true;
    if (next.kind == row_kind::close) channel.is_closed = true;

    channel_use& use = totals_.channels[next.channel];
    if (next.kind == row_kind::send || next.extra != 0) ++use.sends;
    if (next.kind == row_kind::receive || next.extra != 0) ++use.receives;
}

// A trace does not say when a channel is destroyed, so its time counts only up to a sign of life.
void tally::advance_channel(std::uint32_t channel, nanos time, const cast& so_far) {
    const channel_facts& facts = so_far.channels[channel];
    channel_state& state = channels_[channel];
    if (facts.capacity == 0 || facts.was_closed || state.is_closed) return;
    const std::uint64_t fill = state.has_fill ? state.fill : facts.initial_fill;
    const nanos passed = certain_time(std::exchange(state.since, time), time);
    if (fill == 0) totals_.channels[channel].empty_time += passed;
    if (fill >= facts.capacity) totals_.channels[channel].full_time += passed;
}

} // namespace gort::trace_tool
