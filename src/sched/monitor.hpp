// The monitor thread looks at every busy processor a few times a millisecond. It is the backstop
// for each wake-up that a processor chose not to make, takes processors from goroutines that block
// or compute for long, and sleeps while all of them are idle.
//
// It never allocates, prints, makes a thread, runs users' code or takes a lock that such code
// holds.
#pragma once

#include "base/event.hpp"
#include "base/nanos.hpp"
#include "sched/processor.hpp"
#include "sched/queue_watch.hpp"
#include "sched/search.hpp"
#include "sched/stall_watch.hpp"

#include <gort/procs.hpp>

#include <pthread.h>

#include <array>
#include <atomic>

namespace gort::detail {

class monitor {
public:
    explicit monitor(scheduler& owner) : owner_(owner) {}

    /// Returns an error number, or zero.
    int start() noexcept;

    void stop() noexcept;

    /// After taking an idle processor, or joining the rota.
    void rouse() noexcept;
    /// A thread is about to block while work waits: look soon, and often for a while.
    void hurry() noexcept;
    [[nodiscard]] std::uint64_t ticks() const noexcept { return ticks_; }
    [[nodiscard]] const delay_counts& queue_stalls() const noexcept { return queue_stalls_; }

private:
    /// What the monitor saw of a processor at its last look.
    struct observation {
        activity_sample activity;
        processor::queue::extent woken{};
        processor::queue::extent fresh{};
        bool had_next = false;
        nanos next_trial = 0;
        stall_watch stalls;
        queue_watch queue;
    };

    void run() noexcept;
    void review_queues(nanos now) noexcept;
    void sleep_while_idle() noexcept;
    void poll_if_neglected(nanos now) noexcept;
    /// Returns when to look again, at the latest.
    nanos relieve_stalls(nanos now) noexcept;
    void rescue_suspended(nanos now) noexcept;
    void review_sharing(processor& subject, nanos now) noexcept;

    scheduler& owner_;
    std::atomic<bool> asleep_{false};
    event bell_;
    pthread_t thread_{};
    bool started_ = false;
    std::atomic<bool> stopping_{false};
    std::atomic<bool> hurried_{false}; // stays set while the ticks are short

    // Written by the thread alone.
    alignas(cache_line) published<std::uint64_t> ticks_;
    nanos eager_tick_ = second;
    bool is_hurrying_ = false;
    nanos stranded_since_ = never;
    delay_counts queue_stalls_;
    std::array<observation, max_procs + 1> seen_{};
};

} // namespace gort::detail
