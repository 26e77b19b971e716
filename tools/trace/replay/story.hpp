// A trace with its races resolved: rows of clean changes of state, and the tables that they index.
// The numbers and the meaning of each field are those of page-data.md.
#pragma once

#include "reader/reader.hpp"

#include <array>
#include <string_view>
#include <utility>

namespace gort::trace_tool {

enum class row_kind : std::uint8_t { state, make_channel, send, receive, close, mark };
enum class state_kind : std::uint8_t {
    unknown,
    runnable,
    running,
    waiting,
    detached,
    suspended,
    ended
};
enum class place_kind : std::uint8_t {
    nowhere,
    processor_queue,
    global_queue,
    processor,
    channel,
    select,
    timer,
    poller,
    lock,
    other_wait,
    thread
};

inline constexpr wait_kind no_wait{};

inline constexpr std::array row_names{"state", "make channel", "send", "receive", "close", "mark"};
inline constexpr std::array state_names{"unknown",  "runnable",  "running", "waiting",
                                        "detached", "suspended", "ended"};
inline constexpr std::array place_names{"nowhere", "processor queue", "global queue", "processor",
                                        "channel", "select",          "timer",        "poller",
                                        "lock",    "other wait",      "thread"};
inline constexpr std::array reason_names{
    "spawn",  "send",  "receive", "close",   "select",        "timer",  "network",      "lock",
    "cancel", "yield", "steal",   "preempt", "blocking call", "finish", "global queue", "other"};
inline constexpr std::array wait_names{
    "",          "none",         "send",  "receive",      "nil channel", "select",
    "sleep",     "wait group",   "mutex", "shared mutex", "condition",   "once",
    "semaphore", "singleflight", "task",  "network"};

inline const char* name_of(state_kind state) {
    return state_names.at(std::to_underlying(state));
}
inline const char* name_of(reason_kind why) {
    return reason_names.at(std::to_underlying(why));
}
inline const char* name_of(wait_kind wait) {
    return wait_names.at(std::to_underlying(wait));
}

inline bool is_on_thread(state_kind state) {
    return state == state_kind::running || state == state_kind::detached ||
           state == state_kind::suspended;
}

inline bool is_on_channel(wait_kind wait) {
    return wait == wait_kind::chan_send || wait == wait_kind::chan_recv;
}

/// A span of the trace, with both its ends.
struct window {
    nanos from = 0;
    nanos to = 0;

    [[nodiscard]] nanos length() const { return to - from; }
    [[nodiscard]] bool overlaps(const loss& gap) const {
        return gap.end >= from && gap.start <= to;
    }
};

struct row {
    nanos time = 0; // from the start of the window
    row_kind kind = row_kind::state;
    state_kind state = state_kind::unknown;
    place_kind place = place_kind::nowhere;
    reason_kind reason = reason_kind::other;
    wait_kind wait = no_wait;
    bool is_initial = false;
    std::uint16_t processor = 0;
    std::uint16_t source = 0;
    std::uint32_t goroutine = 0;
    std::uint32_t actor = 0;
    std::uint32_t thread = 0;
    std::uint32_t site = 0;
    std::uint32_t channel = 0;
    std::uint64_t value = 0;
    std::uint64_t extra = 0;

    /// Whether it is an edge of the graph of who started or woke whom.
    [[nodiscard]] bool is_edge() const {
        return state == state_kind::runnable && !is_initial &&
               (reason == reason_kind::spawn || wait != no_wait);
    }
};

struct region {
    std::size_t number = 0; // counts from 0, in the order in which they begin
    nanos start = 0;
    std::uint32_t goroutine = 0;
    std::uint32_t thread = 0;
    std::uint32_t text = 0;
    std::uint32_t site = 0;
    std::size_t depth = 0;
};

struct goroutine_facts {
    std::uint64_t id = 0;
    std::uint64_t parent_id = 0;
    std::uint32_t parent = 0;
    std::uint32_t start_site = 0;
    bool has_origin = false;
    std::string name;
};

struct channel_facts {
    std::uint32_t site = 0;
    std::uint64_t capacity = 0;
    std::uint64_t initial_fill = 0;
    bool was_closed = false; // before the window
};

/// Who and what takes part in the window. Entry 0 of each is blank.
struct cast {
    std::vector<goroutine_facts> goroutines{1};
    std::vector<channel_facts> channels{1};
    std::vector<std::uint64_t> threads{0};
    std::vector<std::string> texts{1};
    std::uint64_t events = 0;
    std::vector<loss> losses; // clipped to the window, and timed from its start
};

/// The cast that it is shown grows as the replay goes on, and names may come only at the end.
class audience {
public:
    virtual ~audience() = default;
    virtual void on_row(const row& /*next*/, const cast& /*so_far*/) {}
    virtual void on_region_begin(const region& /*begun*/) {}
    virtual void on_region_end(const region& /*ended*/, nanos /*time*/) {}
};

/// Tells `listener` the story of the window. Memory grows with the cast, and with what is alive at
/// once before the window. The same arguments always give the same indexes.
cast replay(const trace_file& trace, window span, audience& listener,
            const progress_report& progress = {});

} // namespace gort::trace_tool
