// What the command's tests share.
#pragma once

#include "replay/tally.hpp"
#include "support/support.hpp"
#include "writer.hpp"

namespace gort::test {

using namespace trace_tool;
using ev = event_kind;
using lines = std::vector<std::string>;

struct command_result {
    int status;
    std::string out;
    std::string errors;
};

/// Runs the command on those bytes, with a stand-in for the viewer.
command_result command_on(std::string_view bytes, lines words);

/// The whole of a replay.
struct told_story : audience {
    explicit told_story(const std::string& path, std::optional<window> span = {});

    void on_row(const row& next, const cast& so_far) override;
    void on_region_begin(const region& begun) override { regions.emplace_back(begun, -1); }
    void on_region_end(const region& ended, nanos time) override {
        regions.at(ended.number).second = time;
    }

    /// Each change of that goroutine's state, such as "30 runnable send q1 by 2".
    [[nodiscard]] lines life_of(std::uint64_t id) const;
    [[nodiscard]] const goroutine_facts& facts_of(std::uint64_t id) const;

    tally counter;
    std::vector<row> rows;
    std::vector<std::pair<region, nanos>> regions;
    cast whole;
    totals sums;
};

/// Goroutine 1 starts 2 and fills a channel of one. It waits to send again, until 2 receives.
[[nodiscard]] trace_writer small_trace(const std::string& text = "worker");
/// A goroutine starts `count` named others, 100 ns apart, and each wakes it: 9 events for each.
[[nodiscard]] std::string long_trace(std::int64_t count);

[[nodiscard]] std::string kept_file(const std::string& name);

} // namespace gort::test
