// The command line.
#pragma once

#include "output/outputs.hpp"

#include <optional>

namespace gort::trace_tool {

class bad_usage : public std::runtime_error {
    using std::runtime_error::runtime_error;
};

enum class action : std::uint8_t { help, version, view, summary, perfetto, edges };

struct options {
    action chosen = action::help;
    std::string input;
    std::string output = "-";
    nanos from = 0;
    std::optional<nanos> to;
    page_options page;
    std::size_t top = 10;
    bool quiet = false;
};

extern const char* const usage;

/// `words` come after the program's name. Throws bad_usage.
[[nodiscard]] options parse_options(std::vector<std::string> words);

} // namespace gort::trace_tool
