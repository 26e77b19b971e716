// Turns events into changes of state, allowing for all that docs/trace-format.md warns of. Whatever
// the events say, a processor runs at most one goroutine, and a thread carries at most one.
#pragma once

#include "replay/openings.hpp"
#include "replay/stage.hpp"

#include <set>

namespace gort::trace_tool {

/// Notes what the event says of a goroutine's name or origin.
void learn_from(const event& next, goroutine_facts& facts);

class director {
public:
    explicit director(stage& scene) : stage_(scene) {}

    void take(const event& next);
    /// At time 0: corrects what the incomplete events before it have left.
    void begin(const openings& known);
    /// At each end of a loss: drops every state that the lost events may have changed.
    void doubt(std::uint64_t stream);

private:
    void sync(const event& next);
    void start(const event& next);
    void wake(const event& next);
    void move(const event& next);
    void run(const event& next);
    void leave(const event& next);
    void unseat(std::uint64_t thread, state_kind state, reason_kind reason);
    void operate(const event& next);

    row row_at(const event& next);
    void change(live_goroutine& goroutine, const row& next, std::uint64_t thread = 0);
    void forget(live_goroutine& goroutine);

    stage& stage_;
    std::array<live_goroutine*, extra_processor + 1> running_{};
    std::vector<live_goroutine*> resting_; // runnable or waiting
    /// Each stream's threads, since its last loss.
    std::unordered_map<std::uint64_t, std::set<std::uint64_t>> speakers_;
};

} // namespace gort::trace_tool
