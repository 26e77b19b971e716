// The plain threads that have been waiting in gort for a while, for dumps and the deadlock report.
#pragma once

#include "base/event.hpp"
#include "sched/goroutine.hpp"
#include "stack/call_trace.hpp"

#include <functional>
#include <source_location>

namespace gort::detail {

/// Whether only a timer, or another goroutine or thread, can end such a wait. A sleep without end
/// is the program's way to say that it means to wait for ever.
inline bool needs_a_waker(goroutine_state state) noexcept {
    return is_waiting(state) && state != goroutine_state::sleep &&
           state != goroutine_state::network;
}

struct thread_wait {
    [[nodiscard]] bool is_helpless() const noexcept {
        return deadline == never && needs_a_waker(reason) && !alarm->is_signalled();
    }

    goroutine_state reason;
    std::source_location site;
    wait_note note;
    nanos deadline;
    const event* alarm;

    int thread = 0;
    call_trace trace{};
    thread_wait* next = nullptr;
    thread_wait** place = nullptr; // what points to it
};

/// A shorter wait is not listed, and so touches nothing that threads share.
inline constexpr nanos unlisted_wait = 100 * millisecond;

/// Waits for `alarm` as a listed thread. False if the deadline came first.
bool wait_listed(event& alarm, thread_wait& own) noexcept;

/// No wait ends during its visit.
void for_each_thread_wait(const std::function<void(const thread_wait&)>& visit) noexcept;

} // namespace gort::detail
