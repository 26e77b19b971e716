// The order of a replay: time 0, the window's opening, losses and events.
#include "replay/director.hpp"

#include <algorithm>

namespace gort::trace_tool {
namespace {

bool describes_goroutine(const event& next) {
    return next.kind == event_kind::name || next.kind == event_kind::exists ||
           next.kind == event_kind::end;
}

class performance {
public:
    performance(const trace_file& trace, window span, audience& listener, openings known)
        : span_(span), stage_(span, trace.losses, listener), openings_(std::move(known)) {
        for (const loss& next : trace.losses) {
            doubts_.emplace_back(next.start, next.stream);
            doubts_.emplace_back(next.end, next.stream);
        }
        std::ranges::sort(doubts_, std::greater{});
    }

    bool take(const event& next) {
        if (next.time > span_.to) return take_later(next);
        advance(next.time);
        director_.take(next);
        if (stage_.is_open()) ++events_;
        return true;
    }

    cast finish() {
        advance(span_.to);
        cast whole = stage_.close();
        whole.events = events_;
        return whole;
    }

private:
    // A census or an end after the window may yet say who its goroutines are.
    bool take_later(const event& next) {
        if (!lacks_origins_) {
            advance(span_.to);
            lacks_origins_ = stage_.lacks_origins();
        }
        if (describes_goroutine(next)) {
            if (goroutine_facts* facts = stage_.find_in_cast(next.subject)) {
                learn_from(next, *facts);
            }
        }
        return lacks_origins_.value_or(false);
    }

    // A loss goes before an event of the same time, which may be the sync that follows it.
    void advance(nanos time) {
        for (; !doubts_.empty() && doubts_.back().first <= time; doubts_.pop_back()) {
            set_time(doubts_.back().first);
            director_.doubt(doubts_.back().second);
        }
        set_time(time);
    }

    void set_time(nanos time) {
        if (time >= 0 && !std::exchange(has_begun_, true)) director_.begin(openings_);
        if (time >= span_.from && !stage_.is_open()) stage_.open();
        stage_.set_time(time);
    }

    window span_;
    stage stage_;
    director director_{stage_};
    openings openings_;
    std::vector<std::pair<nanos, std::uint64_t>> doubts_; // times and streams, the earliest last
    std::uint64_t events_ = 0;
    bool has_begun_ = false;
    std::optional<bool> lacks_origins_;
};

} // namespace

cast replay(const trace_file& trace, window span, audience& listener,
            const progress_report& progress) {
    // The search for openings, if it is needed at all, counts as the first third.
    double reached = 0;
    openings known = find_openings(trace, [&](double done) {
        reached = done / 3;
        if (progress) progress(reached);
    });
    performance show(trace, span, listener, std::move(known));
    trace.for_each([&](const event& next) { return show.take(next); },
                   [&](double done) {
                       if (progress) progress(reached + done * (1 - reached));
                   });
    return show.finish();
}

} // namespace gort::trace_tool
