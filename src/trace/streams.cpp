#include "trace/streams.hpp"

#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"

#include <memory>
#include <mutex>

namespace gort::detail::trace {
namespace {

constinit short_lock sharing_stream;
constinit stream shared;
constinit thread_local int own_thread_id = 0; // a plain thread never changes thread

int plain_thread_id() noexcept {
    if (own_thread_id == 0) own_thread_id = gettid();
    return own_thread_id;
}

void count_loss(chunk& full) noexcept {
    const std::uint64_t now = ticks::now();
    if (full.lost == 0) full.first_lost_tick = now;
    full.last_tick = now;
    full.lost = full.lost + 1;
}

void stamp_end(const stream& own) noexcept {
    if (own.open != nullptr && own.open->lost == 0) own.open->last_tick = own.ticks;
}

void close_stream(stream& own) noexcept {
    stamp_end(own);
    if (own.open != nullptr) chunks.seal(*own.open);
    own = {};
}

/// The stream may have missed events, if nothing recorded for a while.
void catch_up(stream& own, const worker& thread) noexcept {
    const goroutine* current = thread.current;
    const bool runs = current != nullptr && current->state == goroutine_state::runnable;
    own.thread = thread.probe.id();
    own.processor = number_of(thread.held);
    own.goroutine = runs ? current->id : 0;
}

// A change of the tracer's bit between the load and the update is found by the next round.
void follow_tracer(worker& thread) noexcept {
    for (;;) {
        full_fence(); // pairs with itself in another caller: the later one sees the bit
        const bool wanted = observers::has(observers::tracer);
        if (wanted == ((thread.alerts.load(relaxed) & attention::traced) != 0)) return;
        if (wanted) {
            thread.alerts.fetch_or(attention::traced, relaxed);
        } else {
            thread.alerts.fetch_and(~attention::traced, relaxed);
        }
    }
}

} // namespace

void append_sync(stream& own, std::uint64_t now) noexcept {
    own.ticks = own.object = 0;
    append(own, event::sync, now, static_cast<std::uint32_t>(own.thread), own.processor,
           own.goroutine);
}

bool renew(stream& own, const worker* thread) noexcept {
    const std::uint32_t epoch = chunks.epoch();
    if (epoch == 0 || (thread != nullptr && thread->owner.driven_by() != nullptr)) return false;
    if (own.epoch == epoch && chunks.is_backed_up()) {
        count_loss(*own.open);
        return false;
    }
    if (own.epoch != epoch && thread != nullptr) catch_up(own, *thread);
    stamp_end(own);
    own.open = &chunks.replace(own.open, epoch, thread == nullptr);
    own.epoch = epoch;
    own.cursor = own.open->bytes.data();
    own.limit = own.cursor + own.open->bytes.size() - longest_event;
    append_sync(own, std::max(ticks::now(), own.ticks));
    return true;
}

shared_access::shared_access(std::uint64_t dated) noexcept {
    sharing_stream.lock();
    if (!has_room(shared) && !renew(shared, nullptr)) return;
    const int thread = dated != 0 ? 0 : plain_thread_id();
    if (std::exchange(shared.thread, thread) != thread || dated != 0) {
        append_sync(shared, dated != 0 ? dated : std::max(ticks::now(), shared.ticks));
    }
    ready_ = &shared;
}

shared_access::~shared_access() {
    sharing_stream.unlock();
}

void shared_access::close() noexcept {
    const std::lock_guard hold(sharing_stream);
    close_stream(shared);
}

void shared_access::forget() noexcept {
    std::construct_at(&sharing_stream);
    shared = {};
    own_thread_id = 0;
}

void alert_workers() noexcept {
    const scheduler* owner = real_scheduler_if_made();
    worker* one = owner != nullptr ? owner->chores.newest_worker() : nullptr;
    for (; one != nullptr; one = one->next_worker) follow_tracer(*one);
}

void attached(worker& thread) noexcept {
    follow_tracer(thread); // a new thread has reset its alerts
    emit(&thread, event::attach, number_of(thread.held));
    thread.trace.processor = number_of(thread.held);
}

void detached(worker& thread) noexcept {
    emit(&thread, event::detach);
    thread.trace.processor = 0;
}

void retire(worker& thread) noexcept {
    close_stream(thread.trace);
}

} // namespace gort::detail::trace
