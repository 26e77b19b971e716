#include "output/outputs.hpp"
#include "output/text.hpp"
#include "replay/tally.hpp"

#include <algorithm>
#include <ostream>

namespace gort::trace_tool {
namespace {

using cells = std::vector<std::string>;

/// The first `figures` columns are set to the right. The program's own texts go last, where their
/// width matters least.
void print_table(std::ostream& out, const char* title, const cells& heading, std::size_t figures,
                 std::vector<cells> lines, std::size_t top) {
    if (lines.empty()) return;
    const std::size_t left_out = lines.size() - std::min(lines.size(), top);
    lines.resize(lines.size() - left_out);
    lines.insert(lines.begin(), heading);
    std::vector<std::size_t> widths(heading.size());
    for (cells& line : lines) {
        for (std::size_t index = 0; index < line.size(); ++index) {
            line[index] = printable(line[index]);
            widths[index] = std::max(widths[index], line[index].size());
        }
    }
    out << '\n' << title << '\n';
    for (const cells& line : lines) {
        for (std::size_t index = 0; index < line.size(); ++index) {
            const std::string padding(widths[index] - line[index].size(), ' ');
            out << "  " << (index < figures ? padding : "") << line[index]
                << (index >= figures && index + 1 < line.size() ? padding : "");
        }
        out << '\n';
    }
    if (left_out > 0) out << "  and " << count_text(left_out) << " more; see --top\n";
}

std::string time_cell(double nanoseconds) {
    return nanoseconds > 0 ? duration_text(nanoseconds) : "-";
}

/// The entries of `groups`, heaviest first, each made into a line.
template <class Groups, class Weigh, class Describe>
std::vector<cells> ranked(const Groups& groups, Weigh weigh, Describe describe) {
    std::multimap<double, cells, std::greater<>> sorted;
    for (const auto& [key, group] : groups) sorted.emplace(weigh(group), describe(key, group));
    std::vector<cells> lines;
    for (auto& [weight, line] : sorted) lines.push_back(std::move(line));
    return lines;
}

struct summary_tables {
    const excerpt& part;
    const cast& whole;
    const totals& sums;

    [[nodiscard]] std::string site(std::uint32_t index) const {
        return site_text(part.trace.sites[index]);
    }

    [[nodiscard]] std::vector<cells> start_sites() const {
        struct group {
            std::uint64_t goroutines = 0;
            double running = 0, ready = 0, waiting = 0, detached = 0;
        };
        std::map<std::uint32_t, group> groups;
        for (const goroutine_facts& next : whole.goroutines) {
            if (next.id != 0) ++groups[next.start_site].goroutines;
        }
        for (const time_spent& next : sums.times) {
            group& sum = groups[next.start_site];
            (next.state == state_kind::running    ? sum.running
             : next.state == state_kind::waiting  ? sum.waiting
             : next.state == state_kind::detached ? sum.detached
                                                  : sum.ready) += next.total;
        }
        return ranked(
            groups, [](const group& sum) { return sum.running + sum.detached; },
            [&](std::uint32_t start_site, const group& sum) {
                return cells{count_text(sum.goroutines), time_cell(sum.running),
                             time_cell(sum.ready),       time_cell(sum.waiting),
                             time_cell(sum.detached),    site(start_site)};
            });
    }

    [[nodiscard]] std::vector<cells> waits() const {
        std::vector<cells> lines;
        for (const time_spent& next : sums.times) {
            if (next.state != state_kind::waiting) continue;
            lines.push_back({time_cell(next.total), count_text(next.count),
                             time_cell(next.total / static_cast<double>(next.count)),
                             name_of(next.wait), site(next.site), site(next.start_site)});
        }
        return lines;
    }

    [[nodiscard]] std::vector<cells> delays() const {
        std::vector<cells> lines;
        for (const delay& next : sums.delays) {
            const goroutine_facts& delayed = whole.goroutines[next.goroutine];
            lines.push_back({duration_text(static_cast<double>(next.duration)),
                             moment_text(part.span.from + next.start), name_of(next.reason),
                             site(delayed.start_site), goroutine_text(delayed)});
        }
        return lines;
    }

    [[nodiscard]] std::vector<cells> channels() const {
        struct group {
            std::uint64_t channels = 0, sends = 0, receives = 0;
            double full = 0, empty = 0;
        };
        std::map<std::pair<std::uint32_t, std::uint64_t>, group> groups;
        for (std::size_t index = 1; index < whole.channels.size(); ++index) {
            const channel_use& use = sums.channels[index];
            group& sum = groups[{whole.channels[index].site, whole.channels[index].capacity}];
            ++sum.channels;
            sum.sends += use.sends;
            sum.receives += use.receives;
            sum.full += static_cast<double>(use.full_time);
            sum.empty += static_cast<double>(use.empty_time);
        }
        return ranked(
            groups, [](const group& sum) { return static_cast<double>(sum.sends + sum.receives); },
            [&](const auto& key, const group& sum) {
                return cells{count_text(sum.channels), count_text(key.second),
                             count_text(sum.sends),    count_text(sum.receives),
                             time_cell(sum.full),      time_cell(sum.empty),
                             site(key.first)};
            });
    }
};

} // namespace

std::vector<std::string> warnings_about(const excerpt& part) {
    std::vector<std::string> warnings;
    if (part.trace.truncated) {
        warnings.push_back("the trace was cut short; it is read up to its last whole block, at " +
                           moment_text(part.trace.duration));
    }
    std::uint64_t lost = 0;
    for (const loss& next : part.trace.losses) {
        if (part.span.overlaps(next)) lost += next.count;
    }
    if (lost > 0) {
        warnings.push_back(count_text(lost) + " events were lost, because the writer fell behind; "
                                              "time in doubt is not counted");
    }
    return warnings;
}

void write_summary(std::ostream& out, const excerpt& part, std::size_t top) {
    tally counter;
    const cast whole = replay(part.trace, part.span, counter, part.begin_step("replaying"));
    const totals sums = counter.finish(whole, part.span.length());
    part.begin_step(nullptr);

    out << printable(part.trace.program) << ", process " << part.trace.process_id << ", from "
        << moment_text(part.span.from) << " to " << moment_text(part.span.to) << '\n'
        << "events: " << count_text(whole.events)
        << ", goroutines: " << count_text(whole.goroutines.size() - 1)
        << ", processors: " << part.trace.processors << '\n';
    for (const std::string& warning : warnings_about(part)) out << "Warning: " << warning << '\n';

    const summary_tables tables{part, whole, sums};
    print_table(out, "Time by start site",
                {"goroutines", "running", "ready", "waiting", "detached", "started at"}, 5,
                tables.start_sites(), top);
    print_table(out, "Time by wait", {"total", "waits", "mean", "for", "at", "started at"}, 3,
                tables.waits(), top);
    std::vector<cells> delays = tables.delays();
    delays.resize(std::min(delays.size(), top));
    print_table(out, "Worst scheduling delays",
                {"delay", "from", "after", "started at", "goroutine"}, 2, delays, top);
    print_table(out, "Channels",
                {"channels", "capacity", "sends", "receives", "full", "empty", "made at"}, 6,
                tables.channels(), top);
}

} // namespace gort::trace_tool
