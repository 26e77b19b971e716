// What the first pass over a file learns, so that later ones can merge its streams in order.
#pragma once

#include "reader/block_file.hpp"
#include "reader/decoder.hpp"
#include "reader/timebase.hpp"

namespace gort::trace_tool {

/// A part of one block in which ticks never decrease; as a rule, all of it.
struct stretch {
    std::uint64_t block_offset = 0;
    std::size_t start = 0; // in the payload
    std::size_t events = 0;
    std::uint64_t first_tick = 0;
    std::uint64_t last_tick = 0;
    stream_state state; // before its first event
};

struct file_index {
    explicit file_index(std::string path) : file(std::move(path)) {}

    block_file file;
    site_indexes sites;
    timebase clock;
    std::vector<stretch> stretches;                                // by first tick
    std::unordered_map<std::uint64_t, std::size_t> stretch_counts; // by the offset of the block
};

} // namespace gort::trace_tool
