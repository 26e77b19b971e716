#include "sched/proc_count.hpp"

#include "base/cgroup.hpp"
#include "base/system.hpp"

#include <gort/procs.hpp>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gort::detail {

// Blanks around the number, such as the carriage return of a file saved on Windows, are ignored.
std::optional<std::uint32_t> count_from_environment(const char* variable, std::uint32_t most) {
    const char* setting = std::getenv(variable); // NOLINT(concurrency-mt-unsafe)
    std::string_view text = setting != nullptr ? setting : "";
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    if (text.empty()) return std::nullopt;
    text.remove_suffix(text.size() - 1 - text.find_last_not_of(blanks));

    std::uint32_t count = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
    if (error != std::errc{} || end != text.end() || count < 1 || count > most) {
        throw std::invalid_argument(std::string("gort: ") + variable +
                                    " must be a whole number from 1 to " + std::to_string(most) +
                                    ", not \"" + std::string(text) + '"');
    }
    return count;
}

std::uint32_t default_procs(int thread) {
    constexpr int least_under_quota = 2;
    int count = std::min(usable_cores(thread), max_procs);
    if (count > least_under_quota) {
        count = std::clamp(cpu_quota().value_or(count), least_under_quota, count);
    }
    return static_cast<std::uint32_t>(count);
}

proc_setting initial_procs() {
    if (const auto count = count_from_environment("GORT_PROCS", max_procs)) {
        return {*count, proc_origin::environment};
    }
    return {default_procs(0), proc_origin::machine};
}

} // namespace gort::detail
