// A timer on the processor time of each thread in the process, which signals that thread.
//
// The kernel serves such a timer only on its thread's way back to user code, so it interrupts no
// system call. One timer for the whole process might signal a thread that sleeps.
#pragma once

#include "base/nanos.hpp"

#include <cstdint>
#include <map>

namespace gort::detail {

class thread_timers {
public:
    /// Throws std::system_error if the kernel makes no timers.
    explicit thread_timers(nanos period);
    thread_timers(const thread_timers&) = delete;
    thread_timers& operator=(const thread_timers&) = delete;
    ~thread_timers();

    /// Gives timers to new threads, and deletes those of ended ones. False if it cannot list them.
    bool refresh() noexcept;

private:
    struct thread_timer {
        long id = -1; // negative if it has none
        bool is_listed = false;
    };

    /// Negative if the thread does not get one.
    long start_timer(int thread) noexcept;

    nanos period_;
    std::uint64_t random_state_;
    std::map<int, thread_timer> timers_; // by thread
};

} // namespace gort::detail
