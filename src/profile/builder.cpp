#include "profile/builder.hpp"

#include "debug/symbols.hpp"

#include <string>

namespace gort::detail {

std::optional<std::size_t> profile_builder::locate(std::uintptr_t address) {
    const auto [place, is_new] = addresses_.try_emplace(address);
    if (!is_new) return place->second;
    profile::location found{address, {}};
    for_each_frame(address, [&](const source_frame& one) {
        if (one.is_plumbing && into_.kind != profile_kind::processor_time) return;
        found.frames.push_back({std::string(one.function), std::string(one.file), one.line});
    });
    if (!found.frames.empty()) {
        place->second = into_.locations.size();
        into_.locations.push_back(std::move(found));
    }
    return place->second;
}

std::size_t profile_builder::locate(profile::frame stand_in) {
    const auto [place, is_new] = stand_ins_.try_emplace(stand_in.function, into_.locations.size());
    if (is_new) into_.locations.push_back({0, {std::move(stand_in)}});
    return place->second;
}

void profile_builder::add(const call_trace& trace, std::string_view state, tally_sum amount,
                          std::source_location start_site) {
    std::vector<std::size_t> stack;
    for (const std::uintptr_t address : trace.calls()) {
        if (const auto place = locate(address)) stack.push_back(*place);
    }
    if (stack.empty() && start_site.line() != 0) {
        const std::string file = start_site.file_name();
        const auto line = static_cast<int>(start_site.line());
        stack.push_back(
            locate({"[started at " + file + ':' + std::to_string(line) + ']', file, line}));
    } else if (stack.empty()) {
        stack.push_back(locate({"[unknown]", {}, 0}));
    } else if (trace.truncated) {
        stack.push_back(locate({"[further callers]", {}, 0}));
    }
    add_sample(std::move(stack), state, amount);
}

void profile_builder::add_remainder(std::string_view name, tally_sum amount) {
    if (amount.count > 0) add_sample({locate({std::string(name), {}, 0})}, {}, amount);
}

void profile_builder::add_sample(std::vector<std::size_t> stack, std::string_view state,
                                 tally_sum amount) {
    const auto [place, is_new] = samples_.try_emplace({stack, state}, into_.samples.size());
    if (is_new) into_.samples.push_back({.stack = std::move(stack), .state = state});
    profile::sample& sample = into_.samples[place->second];
    amount.add({sample.count, sample.time.count()});
    sample.count = amount.count;
    sample.time = std::chrono::nanoseconds(amount.time);
}

} // namespace gort::detail
