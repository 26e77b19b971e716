// The gort-trace command, apart from its process.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace gort::trace_tool {

struct surroundings {
    std::ostream& out;
    std::ostream& errors;
    bool out_goes_to_terminal = false;
    bool errors_go_to_terminal = false;
    /// Empty if the viewer was not built.
    std::string_view page_template = {}; // NOLINT(readability-redundant-member-init): optional
    /// From this size on, progress is shown.
    std::uint64_t large_file = std::uint64_t{4} << 20;
};

/// Returns the exit status: 0, 1 for a failure, or 2 for bad usage.
int run_command(const std::vector<std::string>& words, const surroundings& around);

} // namespace gort::trace_tool
