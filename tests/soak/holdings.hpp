// What the process holds, and whether that is back where it was.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace soak {

struct holding {
    const char* name;
    std::int64_t amount;
    /// By how much it may pass its baseline; none if the figure is only shown.
    std::optional<std::int64_t> slack;
    /// What an idle runtime may add to that.
    std::int64_t while_running = 0;
};

/// Call first. It bounds or fills the caches that would otherwise grow for a long time.
void settle_caches();

std::vector<holding> take_stock();

enum class runtime_is : bool { stopped, running };

/// Waits for every figure to come down to its baseline and prints them. Fails if one does not.
void require_baseline(const std::vector<holding>& baseline, runtime_is state);

} // namespace soak
