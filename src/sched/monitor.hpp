// The monitor thread looks at every busy processor a few times a millisecond. It is the backstop
// for each wake-up that a processor chose not to make, and it sleeps while all of them are idle.
//
// It never allocates, prints, makes a thread, runs users' code or takes a lock that such code
// holds.
#pragma once

#include "base/event.hpp"
#include "base/nanos.hpp"
#include "sched/processor.hpp"
#include "sched/search.hpp"

#include <gort/procs.hpp>

#include <pthread.h>

#include <array>
#include <atomic>

namespace gort::detail {

class monitor {
public:
    explicit monitor(scheduler& owner) : owner_(owner) {}

    /// Returns an error number, or zero. Does nothing if the thread runs.
    int start() noexcept;

    /// After taking an idle processor.
    void rouse() noexcept;

private:
    /// What the monitor saw of a processor at its last look.
    struct observation {
        activity_sample activity;
        processor::queue::extent woken{};
        processor::queue::extent fresh{};
        bool had_next = false;
        nanos next_trial = 0;
    };

    void run() noexcept;
    void sleep_while_idle() noexcept;
    void review_sharing(processor& subject, nanos now) noexcept;

    scheduler& owner_;
    std::atomic<bool> asleep_{false};
    event bell_;
    pthread_t thread_{};
    bool started_ = false;
    alignas(cache_line) std::array<observation, max_procs> seen_{};
};

} // namespace gort::detail
