// Makes a profile from stacks of addresses. Only an inspector may use it: see inspect().
#pragma once

#include "profile/stack_tally.hpp"

#include <gort/profile.hpp>

#include <map>
#include <optional>
#include <source_location>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace gort::detail {

class profile_builder {
public:
    /// Only a profile of processor time keeps gort's own frames.
    explicit profile_builder(profile& into) noexcept : into_(into) {}

    /// A stack of which nothing is left to show is named after `start_site`, if that is known.
    void add(const call_trace& trace, std::string_view state, tally_sum amount,
             std::source_location start_site = {});
    /// Adds what has no stack, under a name in brackets.
    void add_remainder(std::string_view name, tally_sum amount);

private:
    /// Empty if all of its frames are hidden.
    std::optional<std::size_t> locate(std::uintptr_t address);
    std::size_t locate(profile::frame stand_in);
    void add_sample(std::vector<std::size_t> stack, std::string_view state, tally_sum amount);

    profile& into_;
    std::unordered_map<std::uintptr_t, std::optional<std::size_t>> addresses_;
    std::map<std::string, std::size_t> stand_ins_;
    std::map<std::pair<std::vector<std::size_t>, std::string_view>, std::size_t> samples_;
};

} // namespace gort::detail
