// The errands that wait, in a queue for each host, so that a busy host holds up no other.
#pragma once

#include "visit.hpp"

#include <gort/clock.hpp>

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

namespace crawler {

class schedule {
public:
    /// A host's errands start at least `spacing` apart.
    explicit schedule(gort::clock::duration spacing) noexcept : spacing_(spacing) {}

    void add(errand next);
    [[nodiscard]] std::optional<errand> take_due();

    [[nodiscard]] bool empty() const noexcept { return turns_.empty(); }
    /// max() if none waits.
    [[nodiscard]] gort::clock::time_point next_due() const noexcept;

private:
    struct host {
        std::deque<errand> waiting;
        gort::clock::time_point free_at;
    };

    gort::clock::duration spacing_;
    std::unordered_map<std::string, host> hosts_;
    std::multimap<gort::clock::time_point, host*> turns_; // one for each host with errands waiting
};

} // namespace crawler
