// Waking a thread on the core that the waker is about to leave.
//
// With every core busy, the kernel queues a woken thread behind whatever runs on its last core, and
// takes milliseconds to notice that the waker's has gone idle. So the sleeper's affinity is
// narrowed for the wake-up, and it restores that before it runs anything.
#pragma once

#include <sched.h>

#include <atomic>
#include <cstdint>

namespace gort::detail {

class core_steering {
public:
    // The sleeper's side, around its wait.
    void begin_wait(int own_id) noexcept;
    void end_wait() noexcept;

    /// Before waking it. Does nothing if it is not waiting, or may not run on this core.
    void steer_here() noexcept;

private:
    enum class phase : std::uint8_t { awake, waiting, being_steered, steered };

    std::atomic<phase> phase_{phase::awake};
    int thread_ = 0;
    cpu_set_t usual_{};
    cpu_set_t narrow_{};
};

} // namespace gort::detail
