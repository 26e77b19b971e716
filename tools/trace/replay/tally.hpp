// Where the time went: the figures of `summary`, and of the page's tables.
#pragma once

#include "replay/story.hpp"

#include <map>

namespace gort::trace_tool {

struct time_spent {
    std::uint32_t start_site = 0;
    state_kind state = state_kind::unknown;
    wait_kind wait = no_wait;
    std::uint32_t site = 0;
    double total = 0; // in ns; over many goroutines it could overflow an integer
    std::uint64_t count = 0;
};

/// A spell of being ready to run, without a processor.
struct delay {
    std::uint64_t row_number = 0;
    std::uint32_t goroutine = 0;
    nanos start = 0;
    nanos duration = 0;
    reason_kind reason = reason_kind::other;
};

struct channel_use {
    std::uint64_t sends = 0;
    std::uint64_t receives = 0;
    nanos full_time = 0;
    nanos empty_time = 0;
};

struct totals {
    static constexpr std::size_t most_delays = 20;

    std::vector<time_spent> times;     // longest first
    std::vector<delay> delays;         // longest first
    std::vector<channel_use> channels; // by index
};

class tally : public audience {
public:
    void on_row(const row& next, const cast& so_far) override;
    totals finish(const cast& whole, nanos end);

private:
    struct spell {
        nanos start = 0;
        std::uint64_t row_number = 0;
        std::uint32_t site = 0;
        std::uint32_t channel = 0;
        state_kind state = state_kind::unknown;
        wait_kind wait = no_wait;
        reason_kind reason = reason_kind::other;
    };
    struct channel_state {
        nanos since = 0;
        std::uint64_t fill = 0;
        bool has_fill = false;
        bool is_closed = false;
    };
    // The goroutine stands in for a start site that is not known yet.
    using time_key = std::tuple<std::uint32_t, std::uint32_t, state_kind, wait_kind, std::uint32_t>;

    /// Time in which some stream was losing events.
    struct gap {
        nanos start;
        nanos end;
        nanos earlier; // the length of those before it
    };

    void find_gaps(const cast& so_far);
    /// Leaves out the gaps, in which anything may have been woken, run, sent or received.
    [[nodiscard]] nanos certain_time(nanos from, nanos to) const;
    void grow(const cast& so_far);
    void end_spell(std::uint32_t goroutine, nanos time, const cast& so_far);
    void note_delay(const delay& next);
    void take_operation(const row& next, const cast& so_far);
    void advance_channel(std::uint32_t channel, nanos time, const cast& so_far);

    std::uint64_t rows_ = 0;
    std::vector<gap> gaps_;
    std::vector<spell> spells_;
    std::vector<channel_state> channels_;
    std::map<time_key, time_spent> times_;
    totals totals_;
};

} // namespace gort::trace_tool
