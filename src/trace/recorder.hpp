// Takes chunks from the streams, for a file, a flight recorder or both. For the writer thread only.
#pragma once

#include "trace/chunks.hpp"
#include "trace/file.hpp"

#include <gort/trace.hpp>

#include <deque>
#include <memory>
#include <vector>

namespace gort::detail::trace {

class recorder {
public:
    [[nodiscard]] bool has_file() const noexcept { return file_ != nullptr; }
    [[nodiscard]] bool has_flight() const noexcept { return flight_ != nullptr; }
    [[nodiscard]] bool is_recording() const noexcept { return has_file() || has_flight(); }

    void start_file(destination target);
    trace_totals stop_file();

    void start_flight(flight_options limits);
    void stop_flight();
    trace_totals snapshot(destination target);

    /// Passes on what has been published since the last call.
    void drain();

    /// Nothing records and no worker is left: frees all.
    void release();

private:
    struct flight {
        flight_options limits;
        ticks::moment origin;
        std::uint32_t first_epoch;
        std::uint64_t complete_from; // the last tick that it has forgotten
        std::deque<chunk*> kept;     // sealed, by their last tick
    };

    std::uint32_t begin_epoch();
    void pause_unless(bool wanted);
    /// A drain that forgets nothing.
    void collect();
    /// True if the chunk is finished with, and has been disposed of.
    bool collect(chunk& one);
    void forget_old();

    std::uint32_t last_epoch_ = 0;
    std::vector<chunk*> open_; // in the order of their opening
    std::unique_ptr<file> file_;
    std::uint32_t file_epoch_ = 0;
    std::unique_ptr<flight> flight_;
};

} // namespace gort::detail::trace
