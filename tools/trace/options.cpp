#include "options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <getopt.h>

namespace gort::trace_tool {

const char* const usage =
    R"(Usage: gort-trace view FILE -o PAGE.html [--title TEXT] [--caption TEXT] [--fps N]
       gort-trace summary FILE [--top N]
       gort-trace export FILE -o FILE.pftrace [--format perfetto]
       gort-trace export FILE --format edges

Reads the trace that a gort program writes when it is run with GORT_TRACE=FILE.

  view      writes one page that animates the trace, and works offline
  summary   prints where time went, and the worst scheduling delays
  export    writes Perfetto's format, or a line of JSON for each start and wake-up

  -o, --output FILE   where to write; - is standard output
  --from TIME         take only a window of the trace. A time counts from the
  --to TIME           trace's start, and has a unit: 1.5s, 20ms, 300us or 40ns
  --title TEXT        the page's title (the program's name)
  --caption TEXT      a sentence or two under the title
  --fps N             the animation's frames a second, 1 to 240 (30)
  --top N             the most rows in each table (10)
  -q, --quiet         show no progress
  -h, --help, --version
)";

namespace {

constexpr std::array<::option, 12> long_options{{{"output", required_argument, nullptr, 'o'},
                                                 {"from", required_argument, nullptr, 'a'},
                                                 {"to", required_argument, nullptr, 'z'},
                                                 {"title", required_argument, nullptr, 't'},
                                                 {"caption", required_argument, nullptr, 'c'},
                                                 {"fps", required_argument, nullptr, 'r'},
                                                 {"top", required_argument, nullptr, 'n'},
                                                 {"format", required_argument, nullptr, 'f'},
                                                 {"quiet", no_argument, nullptr, 'q'},
                                                 {"help", no_argument, nullptr, 'h'},
                                                 {"version", no_argument, nullptr, 'v'},
                                                 {}}};

std::string option_name(int letter) {
    return std::string("--") + std::ranges::find(long_options, letter, &::option::val)->name;
}

nanos parse_time(int letter, const std::string& text) {
    double value = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const std::string_view unit = rest;
    const double scale = unit == "s"                    ? 1e9
                         : unit == "ms"                 ? 1e6
                         : unit == "us" || unit == "µs" ? 1e3
                         : unit == "ns" || text == "0"  ? 1
                                                        : 0;
    if (error != std::errc() || scale == 0 || !std::isfinite(value) || value < 0) {
        throw bad_usage(option_name(letter) + " takes a time such as 1.5s or 20ms, not \"" + text +
                        '"');
    }
    return std::llround(std::min(value * scale, 0x1p62));
}

unsigned parse_count(int letter, const std::string& text, unsigned most) {
    unsigned value = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || *rest != '\0' || value < 1 || value > most) {
        throw bad_usage(option_name(letter) + " takes a number from 1 to " + std::to_string(most) +
                        ", not \"" + text + '"');
    }
    return value;
}

struct command_line {
    options parsed;
    std::vector<std::string> operands;
    std::string format = "perfetto";
    std::string given; // the letters of the options

    void take(int letter, const std::string& value) {
        given += static_cast<char>(letter);
        if (letter == 1) operands.push_back(value);
        if (letter == 'o') parsed.output = value;
        if (letter == 'a') parsed.from = parse_time(letter, value);
        if (letter == 'z') parsed.to = parse_time(letter, value);
        if (letter == 't') parsed.page.title = value;
        if (letter == 'c') parsed.page.caption = value;
        if (letter == 'r') parsed.page.fps = parse_count(letter, value, 240);
        if (letter == 'n') parsed.top = parse_count(letter, value, 1'000'000);
        if (letter == 'f') format = value;
        if (letter == 'q') parsed.quiet = true;
    }

    [[nodiscard]] action choose() const {
        if (operands.empty()) throw bad_usage("say what to do: view, summary or export");
        if (operands[0] == "view") return action::view;
        if (operands[0] == "summary") return action::summary;
        if (operands[0] != "export") throw bad_usage("there is no command \"" + operands[0] + '"');
        if (format == "perfetto") return action::perfetto;
        if (format == "edges") return action::edges;
        throw bad_usage("--format is perfetto or edges, not \"" + format + '"');
    }

    void check_belongs(std::string_view letters, const std::string& command) const {
        const std::size_t found = given.find_first_of(letters);
        if (found != std::string::npos && operands[0] != command) {
            throw bad_usage(option_name(given[found]) + " is an option of " + command);
        }
    }

    options finish() {
        if (given.contains('v')) parsed.chosen = action::version;
        if (given.contains('v') || given.contains('h')) return parsed;
        parsed.chosen = choose();
        if (operands.size() != 2) throw bad_usage(operands[0] + " takes one trace file");
        parsed.input = operands[1];
        check_belongs("tcr", "view");
        check_belongs("n", "summary");
        check_belongs("f", "export");
        if ((parsed.chosen == action::view || parsed.chosen == action::perfetto) &&
            !given.contains('o')) {
            throw bad_usage("say where to write, with -o FILE");
        }
        if (parsed.to && *parsed.to <= parsed.from) throw bad_usage("--to must be after --from");
        return parsed;
    }
};

} // namespace

options parse_options(std::vector<std::string> words) {
    words.insert(words.begin(), "gort-trace");
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

    command_line line;
    optind = 0;
    for (;;) {
        const auto at = static_cast<std::size_t>(std::max(optind, 1));
        // NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread
        const int letter = getopt_long(static_cast<int>(words.size()), pointers.data(), "-:o:qh",
                                       long_options.data(), nullptr);
        if (letter == -1) break;
        if (letter == '?') throw bad_usage("there is no option " + words[at]);
        if (letter == ':') throw bad_usage(words[at] + " needs a value");
        line.take(letter, optarg != nullptr ? optarg : "");
    }
    line.operands.insert(line.operands.end(), words.begin() + optind, words.end());
    return line.finish();
}

} // namespace gort::trace_tool
