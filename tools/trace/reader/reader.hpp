// Reads a trace file (docs/trace-format.md), in memory that does not grow with its events.
//
//     const trace_file trace("run.trace");
//     for (const event& next : trace.events()) {
//         if (next.kind == event_kind::wake) use(next.subject, trace.sites[next.site].line);
//     }
#pragma once

#include "base/trace_format.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace gort::trace_tool {

using event_kind = trace_format::event;
using reason_kind = trace_format::reason;
using wait_kind = trace_format::wait;

/// Counted from where the trace begins, so earlier events have negative times.
using nanos = std::int64_t;

inline constexpr std::uint16_t extra_processor = 1025;
inline constexpr std::uint64_t census_stream = 1;

/// The file cannot be read, is not a trace, is damaged, or is too new.
class bad_trace : public std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The fields that its kind does not have keep their defaults.
struct event {
    nanos time = 0;
    event_kind kind{};
    reason_kind reason = reason_kind::other;
    wait_kind wait = wait_kind::none;

    // Where it happened. An event that sets one of these has the new value, and one that clears it
    // (park, yield, end, detach) has the old.
    std::uint16_t processor = 0;
    std::uint64_t stream = 0;
    std::uint64_t thread = 0;
    std::uint64_t goroutine = 0;

    std::uint64_t subject = 0;   // the goroutine that it is about; for a retake, the thread
    std::uint64_t parent = 0;    // exists
    std::uint32_t site = 0;      // indexes `sites`; for exists and end, the start site
    std::uint32_t wait_site = 0; // exists
    std::uint16_t queue = 0;     // for a retake, the processor that is taken
    std::uint64_t object = 0;
    std::uint64_t fill = 0;
    std::uint64_t capacity = 0;
    std::uint64_t local_length = 0; // run
    std::uint64_t global_length = 0;
    std::string text;
};

struct source_site {
    std::string file;
    std::uint64_t line = 0;
    std::string function;
};

struct loss {
    std::uint64_t stream = 0;
    std::uint64_t count = 0;
    nanos start = 0;
    nanos end = 0;
};

/// Is told, now and then, the fraction of a pass over the file that is done.
using progress_report = std::function<void(double)>;

struct file_index;

class trace_file {
public:
    /// Checks the whole file. Throws bad_trace.
    explicit trace_file(const std::string& path, const progress_report& progress = {});
    trace_file(const trace_file&) = delete;
    trace_file& operator=(const trace_file&) = delete;
    ~trace_file();

    /// Visits the events in order of time, until `visit` returns false.
    void for_each(const std::function<bool(const event&)>& visit,
                  const progress_report& progress = {}) const;
    /// All of them at once, for a small trace.
    [[nodiscard]] std::vector<event> events() const;

    std::uint64_t process_id = 0;
    std::uint64_t processors = 0; // the most at any time, without the extra one
    std::string program;
    double real_time = 0; // of time 0, in ns since 1970
    nanos duration = 0;   // only a census can be later
    std::uint64_t event_count = 0;
    std::uint64_t census_count = 0;
    bool truncated = false;
    std::vector<source_site> sites{1}; // the first is the unknown one
    std::vector<loss> losses;          // by start

private:
    std::unique_ptr<file_index> index_;
};

} // namespace gort::trace_tool
