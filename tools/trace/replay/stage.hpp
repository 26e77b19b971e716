// What is alive during a replay, and how it joins the cast. Before the window opens, state changes
// in silence and every index is 0; so what came and went before it takes no memory.
#pragma once

#include "replay/story.hpp"

#include <optional>
#include <unordered_map>

namespace gort::trace_tool {

struct open_region {
    region told;
    std::string text;
};

struct live_goroutine {
    goroutine_facts facts; // until it has an index; then the cast has them
    std::uint32_t index = 0;
    row last;
    std::uint64_t order = 0; // of `last`, among all rows
    std::uint64_t thread = 0;
    std::uint64_t object = 0;
    std::optional<row> early_wake;
    std::size_t resting_slot = 0; // from 1, while it is runnable or waiting
    std::vector<open_region> regions;
};

struct live_channel {
    channel_facts facts;
    std::uint32_t index = 0;
    std::uint64_t fill = 0;
    bool has_fill = false;
};

struct live_thread {
    std::uint32_t index = 0;
    std::uint64_t goroutine = 0;
    std::uint64_t last_ended = 0;
    std::uint32_t last_channel = 0;
    std::vector<open_region> regions;
};

class stage {
public:
    stage(window span, const std::vector<loss>& losses, audience& listener);

    /// At time 0, before which events are missing: drops what is known of channels' contents, and
    /// keeps only so many of each goroutine's innermost regions.
    void doubt_the_past(const std::unordered_map<std::uint64_t, std::size_t>& regions_kept);
    /// Tells the state that the window starts with.
    void open();
    /// Ends the regions that are still open, and links goroutines to their parents.
    cast close();
    [[nodiscard]] bool is_open() const { return is_open_; }
    void set_time(nanos time) { now_ = is_open_ ? time - span_.from : 0; }

    live_goroutine& goroutine(std::uint64_t id);
    live_goroutine* find_goroutine(std::uint64_t id);
    void remove_goroutine(std::uint64_t id) { goroutines_.erase(id); }
    live_thread& thread(std::uint64_t id) { return threads_[id]; }
    live_channel& channel(std::uint64_t address) { return channels_[address]; }

    goroutine_facts& facts_of(std::uint64_t id);
    /// Null unless it is in the cast.
    goroutine_facts* find_in_cast(std::uint64_t id);
    [[nodiscard]] bool lacks_origins() const;
    channel_facts& facts_of(live_channel& channel);

    std::uint32_t index_of(live_goroutine& goroutine);
    std::uint32_t goroutine_index(std::uint64_t id);
    std::uint32_t thread_index(std::uint64_t id);
    std::uint32_t channel_index(std::uint64_t address);
    std::uint32_t text_index(const std::string& text);

    void tell(row next);
    void change(live_goroutine& goroutine, row next);

    void begin_region(const event& next);
    void end_region(const event& next);
    void end_regions(std::vector<open_region>& regions, std::size_t keep = 0);

private:
    std::vector<open_region>& regions_of(const event& next);
    void tell_region(open_region& begun, std::uint32_t goroutine, std::uint64_t thread);

    window span_;
    audience& listener_;
    bool is_open_ = false;
    nanos now_ = 0;
    std::uint64_t changes_ = 0;
    std::size_t regions_told_ = 0;

    std::unordered_map<std::uint64_t, live_goroutine> goroutines_;
    std::unordered_map<std::uint64_t, live_thread> threads_;
    std::unordered_map<std::uint64_t, live_channel> channels_;

    cast cast_;
    std::unordered_map<std::uint64_t, std::uint32_t> goroutine_indexes_;
    std::unordered_map<std::string, std::uint32_t> text_indexes_;
};

} // namespace gort::trace_tool
