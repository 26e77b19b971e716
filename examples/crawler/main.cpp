// crawler: finds the broken links of a site.
#include "crawl.hpp"
#include "report.hpp"

#include <gort/run.hpp>
#include <gort/signal.hpp>

#include <getopt.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <iostream>
#include <sstream>
#include <stdexcept>

namespace crawler {
namespace {

constexpr std::string_view usage = R"(usage: crawler [OPTION...] URL

Reads every page that can be reached from URL on the same scheme, host and port, tries each of their
links once, and lists those that are broken. Ctrl-C stops it, and lists those found so far. It is
for a site of your own: it does not read robots.txt.

  --concurrency N    requests at once (16)
  --rate N           requests a second to any one host (10)
  --timeout SECONDS  for each request (15)
  --max-urls N       the most that it tries (100000)
  --no-external      leave out links to other sites

Status: 0 if no link is broken, 1 if one is, 2 on an error, 3 if it stopped early and had found none.
)";

/// Its connections, idle ones included, fit the usual limit of 1,024 descriptors.
constexpr std::size_t max_concurrency = 256;

enum status : std::uint8_t { all_well, found_broken, failed, incomplete };

template <class Number>
Number number_in(const option& named, std::string_view text, Number least, Number most) {
    Number value{};
    const auto [end, fault] = std::from_chars(text.begin(), text.end(), value);
    if (fault == std::errc() && end == text.end() && value >= least && value <= most) return value;
    std::ostringstream message;
    message << "--" << named.name << " takes a number from " << least << " to " << most;
    throw std::invalid_argument(message.str());
}

gort::clock::duration from_seconds(double seconds) {
    return std::chrono::ceil<gort::clock::duration>(std::chrono::duration<double>(seconds));
}

/// Empty if help was asked for.
std::optional<settings> parse_arguments(int argc, char** argv) {
    constexpr std::array<option, 7> options{{{"concurrency", required_argument, nullptr, 'c'},
                                             {"rate", required_argument, nullptr, 'r'},
                                             {"timeout", required_argument, nullptr, 't'},
                                             {"max-urls", required_argument, nullptr, 'm'},
                                             {"no-external", no_argument, nullptr, 'n'},
                                             {"help", no_argument, nullptr, 'h'},
                                             {}}};
    settings chosen;
    int index = 0;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread yet
    for (int key = 0; (key = getopt_long(argc, argv, "h", options.data(), &index)) != -1;) {
        const option& named = options.at(static_cast<std::size_t>(index));
        switch (key) {
        case 'c':
            chosen.concurrency = number_in<std::size_t>(named, optarg, 1, max_concurrency);
            break;
        case 'r':
            chosen.spacing = from_seconds(1 / number_in(named, optarg, 0.001, 1e5));
            break;
        case 't':
            chosen.timeout = from_seconds(number_in(named, optarg, 0.001, 86400.0));
            break;
        case 'm':
            chosen.max_urls = number_in<std::size_t>(named, optarg, 1, 100'000'000);
            break;
        case 'n':
            chosen.checks_external = false;
            break;
        case 'h':
            return std::nullopt;
        default:
            throw std::invalid_argument("see --help");
        }
    }
    if (optind + 1 != argc) throw std::invalid_argument("give one URL; see --help");
    const auto start = resolve("", argv[optind]);
    if (!start)
        throw std::invalid_argument("the URL must be http://HOST/... or https: " + start.error());
    chosen.start = *start;
    return chosen;
}

status check_site(const settings& chosen) {
    const gort::cancel_scope running = gort::with_signals({}, {SIGINT, SIGTERM});
    const survey known = crawl(running, chosen);
    const std::size_t broken = report_broken(std::cout, known);
    if (!std::cout.flush()) throw std::runtime_error("cannot write the report");

    const std::ptrdiff_t checked = std::ranges::count_if(
        known.resources, [](const auto& entry) { return entry.second.is_checked; });
    const std::ptrdiff_t left = std::ssize(known.resources) - checked;
    std::cerr << checked << " checked, " << broken << " broken";
    if (left > 0) std::cerr << "; interrupted with " << left << " left";
    if (known.reached_limit) std::cerr << "; stopped at --max-urls";
    std::cerr << '\n';
    if (broken > 0) return found_broken;
    return left > 0 || known.reached_limit ? incomplete : all_well;
}

} // namespace
} // namespace crawler

int main(int argc, char** argv) {
    try {
        const std::optional<crawler::settings> chosen = crawler::parse_arguments(argc, argv);
        if (chosen) return gort::run([&] { return crawler::check_site(*chosen); });
        std::cout << crawler::usage;
        return crawler::all_well;
    } catch (const std::exception& error) {
        std::cerr << "crawler: " << error.what() << '\n';
        return crawler::failed;
    }
}
