#include "sim/report.hpp"

#include "base/caught.hpp"
#include "sched/goroutine.hpp"

#include <algorithm>
#include <ostream>

namespace gort::detail {
namespace {

constexpr std::size_t most_listed = 20;

/// Seconds, with no more decimals than it takes.
std::string describe_time(nanos time) {
    std::string fraction = std::to_string(second + (time % second));
    fraction.front() = '.';
    fraction.erase(time % second == 0 ? 0 : fraction.find_last_not_of('0') + 1);
    return std::to_string(time / second) + fraction + " s";
}

} // namespace

std::string at_site(std::source_location site) {
    if (site.line() == 0) return {};
    return std::string(" at ") + site.file_name() + ':' + std::to_string(site.line());
}

std::string step_log::text() const {
    std::string lines = count_ > ring_.size() ? "The last steps:\n" : "The steps:\n";
    for (std::uint64_t index = count_ - std::min<std::uint64_t>(count_, ring_.size());
         index < count_; ++index) {
        const step& one = ring_[index % ring_.size()];
        lines += "  [" + describe_time(one.time) + "] ";
        if (one.id != 0) lines += "goroutine " + std::to_string(one.id) + ' ';
        lines += std::string(one.action) + one.object + at_site(one.site) + '\n';
    }
    return lines;
}

std::string describe_current_exception() {
    const caught_exception thrown;
    return std::string(thrown.type()) + thrown.separator() + thrown.message();
}

std::string describe_goroutines(std::span<const goroutine* const> remaining) {
    if (remaining.empty()) return {};
    std::string lines = "The goroutines:\n";
    for (const goroutine* one : remaining.first(std::min(remaining.size(), most_listed))) {
        lines += std::string("  ") + goroutine_label(*one).c_str();
        if (is_waiting(one->state)) {
            lines += std::string(", waits for ") + wait_text(one->state) + at_site(one->wait_site);
        } else {
            lines += one->has_started() ? ", is running" : ", has not run yet";
        }
        lines += '\n';
    }
    if (remaining.size() > most_listed) {
        lines += "  and " + std::to_string(remaining.size() - most_listed) + " more\n";
    }
    return lines;
}

} // namespace gort::detail

namespace gort {

std::ostream& operator<<(std::ostream& out, const failure& found) {
    return out << found.report;
}

simulation_error::simulation_error(failure found)
    : std::runtime_error(found.report), cause_(std::make_shared<failure>(std::move(found))) {}

} // namespace gort
