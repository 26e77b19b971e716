// Taking a trace in a test, and asking what it holds.
#pragma once

#include "reader/reader.hpp"
#include "support/support.hpp"

#include <map>

namespace gort::test {

using trace_event = trace_tool::event;
using kind = trace_tool::event_kind;
using reason = trace_tool::reason_kind;
using wait_kind = trace_tool::wait_kind;

/// The path of a file that goes with this object.
class scratch_file {
public:
    scratch_file();
    scratch_file(const scratch_file&) = delete;
    scratch_file& operator=(const scratch_file&) = delete;
    ~scratch_file();

    std::string path;
};

struct recording {
    explicit recording(const std::string& path) : file(path), events(file.events()) {}

    [[nodiscard]] std::vector<trace_event> all(kind wanted) const;
    /// The texts of the marks, in order.
    [[nodiscard]] std::vector<std::string> marks() const;
    [[nodiscard]] std::uint64_t id_of(std::string_view name) const;
    /// The one wake-up of the goroutine with that name.
    [[nodiscard]] trace_event wake_of(std::string_view name) const;
    [[nodiscard]] std::uint64_t line_of(const trace_event& one) const {
        return file.sites.at(one.site).line;
    }
    /// Every goroutine that starts must start, run, wait and end in an order that is possible.
    void expect_whole_lives() const;

    trace_tool::trace_file file;
    std::vector<trace_event> events;
};

/// Traces `body` on a goroutine named "body", until every goroutine has ended.
std::unique_ptr<const recording> record(const std::function<void()>& body);

/// Starts `work`, and returns once one more goroutine is parked.
void park_named(wait_group& group, std::string_view name, std::function<void()> work);

} // namespace gort::test
