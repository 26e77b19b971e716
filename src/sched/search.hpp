// Looking for work beyond a processor's own queues.
#pragma once

#include "sched/processor.hpp"
#include "sched/runtime_call.hpp"

namespace gort::detail {

/// Moves a share of the global queue to `held`. False if there was nothing.
bool take_global_work(processor& held) noexcept;

/// Fires a batch of any processor's due timers, and returns a goroutine that they woke, if any.
goroutine* fire_all_timers(runtime_call& call, nanos now) noexcept;

/// Fires other processors' timers and steals, spinning for a short while. Null if that finds
/// nothing.
goroutine* search_for_work(runtime_call& call) noexcept;

/// How busy a processor's worker has been with gort, from two glances.
class activity_sample {
public:
    activity_sample() = default;
    activity_sample(const processor& subject, nanos now) noexcept;

    /// Its goroutines do little but call gort.
    [[nodiscard]] bool chattered_since(const activity_sample& earlier) const noexcept;
    /// The same goroutine has been running.
    [[nodiscard]] bool stuck_since(const activity_sample& earlier) const noexcept {
        return picks == earlier.picks;
    }

    nanos time = 0;
    worker* holder = nullptr;
    std::uint64_t picks = 0;
    std::uint32_t crossings = 0;
};

/// What a thief may take besides woken goroutines.
struct booty {
    bool fresh;
    bool next;
};

/// Returns one to run, or null. The queues of `held` are empty.
goroutine* steal(processor& held, processor& victim, booty allowed) noexcept;

} // namespace gort::detail
