// What the command makes of a trace.
#pragma once

#include "replay/story.hpp"

#include <iosfwd>

namespace gort::trace_tool {

/// The window of a trace that is to be shown.
struct excerpt {
    const trace_file& trace;
    window span;
    /// Names the next step, and returns what to tell of its progress. Null clears the way for
    /// output.
    std::function<progress_report(const char* step)> begin_step = [](const char*) {
        return progress_report();
    };

    /// A pass of its own, for outputs that write as they go: a name may come only at the end.
    [[nodiscard]] cast find_cast() const {
        audience nobody;
        return replay(trace, span, nobody, begin_step("finding names"));
    }
};

struct page_options {
    std::string title;
    std::string caption;
    unsigned fps = 30;
    std::uint64_t most_events = 6'000'000;
    std::size_t most_bytes = std::size_t{256} << 20; // browsers' strings end at twice that
};

/// The JSON of page-data.md. Past a limit it throws, with a window that would do.
[[nodiscard]] std::string page_data(const excerpt& part, const page_options& options);
void write_page(std::ostream& out, std::string_view page_template, std::string_view data);

/// `top` is the most rows in a table.
void write_summary(std::ostream& out, const excerpt& part, std::size_t top);
void write_perfetto(std::ostream& out, const excerpt& part);
void write_edges(std::ostream& out, const excerpt& part);

/// Sentences that say what the window lacks, because events were lost or the file was cut short.
[[nodiscard]] std::vector<std::string> warnings_about(const excerpt& part);

} // namespace gort::trace_tool
