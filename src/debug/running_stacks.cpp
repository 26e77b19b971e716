#include "debug/running_stacks.hpp"

#include "debug/process_threads.hpp"
#include "sched/debug_seam.hpp"
#include "sched/scheduler.hpp"

#include <algorithm>
#include <functional>

namespace gort::detail {

/// Belongs to whoever takes it out of the worker's `stack_wanted`.
struct stack_request {
    worker* asked;
    const goroutine* subject;
    std::uint64_t subject_id;
    std::optional<blocked_call> blocked;
    nanos used;        // the thread's processor time, when it was last found blocked
    nanos still_since; // when that was first read
    bool given_up;
    bool answered; // through an atomic_ref
    call_trace trace;
};

namespace {

constexpr nanos answer_time = 100 * millisecond;

// If the thread went on to another call before the signal came, that one could fail with EINTR. So
// it must have settled in this call, and the clock that shows it is read at the last moment.
void interrupt_if_still(stack_request& request) noexcept {
    constexpr nanos settling_time = 10 * millisecond;
    const thread_probe& probe = request.asked->probe;
    const nanos now = real_now();
    if (const nanos used = probe.processor_time(); used != request.used) {
        request.used = used;
        request.still_since = now;
    } else if (now - request.still_since >= settling_time) {
        interrupt_for_stack(probe.id());
    }
}

/// False once there is no answer to wait for.
bool press(stack_request& request, bool may_interrupt) noexcept {
    worker& asked = *request.asked;
    if (asked.stack_wanted.load(relaxed) == nullptr) return false;
    if (glance(asked.current) != request.subject ||
        request.subject->registers.load(relaxed) != nullptr) {
        return false;
    }
    request.blocked = find_blocked_call(asked.probe.id());
    if (may_interrupt) {
        interrupt_for_stack(asked.probe.id());
    } else if (!request.blocked) {
        asked.timer.fire_after(1);
    } else if (request.blocked->restarts) {
        interrupt_if_still(request);
    } else {
        return false;
    }
    return true;
}

void withdraw(stack_request& request) noexcept {
    if (request.asked->stack_wanted.exchange(nullptr, relaxed) != nullptr) {
        if (!request.blocked) return;
        request.trace.addresses[request.trace.size++] = request.blocked->instruction - 1;
        request.trace.truncated = true;
        return;
    }
    // Acquire pairs with the release in answer_stack_request().
    for (backoff waiting; !std::atomic_ref(request.answered).load(acquire);) waiting.pause();
}

} // namespace

running_stacks::running_stacks(scheduler& owner, bool may_interrupt) noexcept {
    post_requests(owner.chores.newest_worker());
    const nanos limit = real_now() + answer_time;
    const auto awaited = [&](stack_request& one) {
        one.given_up = one.given_up || !press(one, may_interrupt);
        return !one.given_up;
    };
    while (std::ranges::count_if(requests_, awaited) != 0 && real_now() < limit) nap(millisecond);
    std::ranges::for_each(requests_, withdraw);
    std::ranges::sort(requests_, std::less{}, &stack_request::subject);
}

void running_stacks::post_requests(worker* newest) noexcept {
    std::size_t workers = 0;
    for (const worker* one = newest; one != nullptr; one = one->next_worker) ++workers;
    const auto room = pages_.emplace(workers * sizeof(stack_request)).as<stack_request>();
    if (room.empty()) return;
    std::size_t count = 0;
    for (worker* one = newest; one != nullptr; one = one->next_worker) {
        const goroutine* subject = glance(one->current);
        if (subject == nullptr || one == this_worker()) continue;
        stack_request& request = room[count++];
        request.asked = one;
        request.subject = subject;
        request.subject_id = glance(subject->id);
        one->stack_wanted.store(&request, release_order); // pairs with the handler's acquire
    }
    requests_ = room.first(count);
}

void running_stacks::describe(const goroutine& one, situation& seen) const noexcept {
    seen.doing = glance(one.own_stack) != nullptr ? activity::running : activity::not_started;
    seen.trace.size = 0;
    seen.trace.truncated = false;
    const auto found =
        std::ranges::lower_bound(requests_, &one, std::less{}, &stack_request::subject);
    if (found == requests_.end() || found->subject != &one || found->subject_id != glance(one.id)) {
        return;
    }
    seen.trace = found->trace;
    if (const std::optional<blocked_call> blocked = found->blocked) {
        seen.doing = activity::system_call;
        seen.system_call = blocked->number;
    }
}

void answer_stack_request(worker& self, const void* signal_context) noexcept {
    // In the middle of a switch, the thread is not on the stack that it says it is on.
    const stack* own = self.current != nullptr ? glance(self.current->own_stack) : nullptr;
    if (own == nullptr) return;
    const auto bottom = reinterpret_cast<std::uintptr_t>(own->bottom);
    if (interrupted_stack_pointer(signal_context) - bottom > own->size) return;

    stack_request* request = self.stack_wanted.exchange(nullptr, acquire);
    if (request == nullptr) return;
    const sanitizers::unchecked_scope unchecked;
    if (request->subject == self.current) {
        sample_interrupted(request->trace, signal_context, !self.is_inside());
    }
    std::atomic_ref(request->answered).store(true, release_order);
}

} // namespace gort::detail
