// What goroutines, channels and the program's own marks put in a trace.
#include "trace/events.hpp"
#include "sched/runtime_call.hpp"
#include "sched/scheduler.hpp"
#include "trace/sites.hpp"
#include "trace/streams.hpp"

#include <gort/trace.hpp>

namespace gort {
namespace detail::trace {
namespace {

[[gnu::always_inline]] inline bool is_on() noexcept {
    return observers::has(observers::tracer);
}

void emit_name(worker* thread, const goroutine& one) noexcept {
    if (one.extras == nullptr || one.extras->name.empty()) return;
    emit(thread, event::name, one.id, shortened(one.extras->name, longest_trace_text));
}

/// Before an event that ends a goroutine's turn, which may have begun before the trace did.
[[gnu::always_inline]] inline void see_running(worker& thread, std::uint64_t id) noexcept {
    stream& own = thread.trace;
    if (own.epoch != chunks.epoch()) [[unlikely]]
        renew(own, &thread);
    if (own.goroutine != id) [[unlikely]]
        emit(&thread, event::run, id, 0U, 0U);
}

/// A timer's goroutine has no parent, whatever the thread that fires it was running.
void started_by_timer(worker* thread, const goroutine& fresh, const processor* queue) noexcept {
    const auto sync_to = [thread](std::uint64_t id) {
        stream& own = thread->trace;
        if (!has_room(own) && !renew(own, thread)) return id;
        const std::uint64_t earlier = std::exchange(own.goroutine, id);
        if (earlier != id) append_sync(own, std::max(ticks::now(), own.ticks));
        return earlier;
    };
    const std::uint64_t running = thread != nullptr ? sync_to(0) : 0;
    started(thread, fresh, queue);
    if (running != 0) sync_to(running);
}

void emit_text(event kind, std::string_view text, std::source_location site) {
    if (!observers::any() || !begin_if_wanted()) return;
    const runtime_call call(mobility::stays);
    emit(call.thread(), kind, sites::id_of(site), shortened(text, longest_trace_text));
}

} // namespace

void started(worker* thread, const goroutine& fresh, const processor* queue) noexcept {
    if (!is_on()) return;
    emit(thread, event::start, fresh.id, sites::id_of(fresh.start_site), number_of(queue));
    emit_name(thread, fresh);
}

void woken(worker* thread, const goroutine& parked, const processor* queue,
           wake_cause cause) noexcept {
    if (!is_on()) return;
    if (parked.state == goroutine_state::free) return started_by_timer(thread, parked, queue);
    const std::uint32_t site = sites::id_of(cause.site.line() != 0 ? cause.site : parked.wait_site);
    const trace_format::wait ended = wait_of(parked.state);
    using enum wake_reason;
    if (cause.reason == send || cause.reason == receive || cause.reason == select) {
        // The operation has just read the clock, under the lock with which the waiter enlisted.
        emit<stamp::as_last>(thread, event::wake, parked.id, cause.reason, site, ended,
                             number_of(queue));
    } else {
        emit(thread, event::wake, parked.id, cause.reason, site, ended, number_of(queue));
    }
}

void moved(worker* thread, std::span<goroutine* const> runnable, const processor* queue,
           wake_reason reason) noexcept {
    if (!is_on() || runnable.empty()) return;
    emit(thread, event::move, runnable.front()->id, reason, number_of(queue));
    for (const goroutine* one : runnable.subspan(1)) {
        emit<stamp::as_last>(thread, event::move, one->id, reason, number_of(queue));
    }
}

void runs(worker& thread) noexcept {
    if (!is_on()) return;
    const scheduler& owner = thread.owner;
    emit(&thread, event::run, thread.current->id,
         thread.held != nullptr ? thread.held->queue_length() : 0,
         owner.global_woken.size() + owner.global_fresh.size());
    thread.trace.goroutine = thread.current->id;
}

void parks(worker& thread) noexcept {
    if (!is_on()) return;
    const goroutine& self = *thread.current;
    const goroutine_state state = self.state;
    see_running(thread, self.id);
    emit(&thread, event::park, wait_of(state), sites::id_of(self.wait_site),
         awaited_by(self, state));
    thread.trace.goroutine = 0;
}

void yields(worker& thread, wake_cause cause) noexcept {
    if (!is_on()) return;
    see_running(thread, thread.current->id);
    emit(&thread, event::yield, cause.reason, sites::id_of(cause.site), number_of(thread.held));
    thread.trace.goroutine = 0;
}

void suspends(worker& thread, wake_reason reason) noexcept {
    if (is_on()) emit(&thread, event::suspend, reason);
}

void ends(runtime_call& call, const goroutine& ended) noexcept {
    if (!is_on()) return ended.call_on_end(call);
    worker& thread = *call.thread();
    const std::uint32_t start_site = sites::id_of(ended.start_site);
    see_running(thread, ended.id);
    ended.call_on_end(call);
    emit(&thread, event::end, start_site);
    thread.trace.goroutine = 0;
}

void name_at_exit(const goroutine& self) noexcept {
    if (!is_on() || self.extras == nullptr) return;
    const runtime_call call(mobility::stays);
    emit_name(call.thread(), self);
}

void retaken(const processor& subject, const worker& loser, wake_reason reason) noexcept {
    if (!is_on()) return;
    emit(nullptr, event::retake, number_of(&subject), static_cast<std::uint32_t>(loser.probe.id()),
         reason);
}

void channel_made(const void* channel, std::size_t capacity, std::source_location site) noexcept {
    if (!is_on()) return;
    const runtime_call call(mobility::stays);
    emit(call.thread(), event::channel, object_field{channel}, sites::id_of(site), capacity);
}

void channel_used(worker* thread, event kind, const void* channel, std::source_location site,
                  std::size_t fill, std::size_t capacity) noexcept {
    if (is_on()) emit(thread, kind, object_field{channel}, sites::id_of(site), fill, capacity);
}

void channel_closed(worker* thread, const void* channel, std::source_location site) noexcept {
    if (is_on()) emit(thread, event::close, object_field{channel}, sites::id_of(site));
}

} // namespace detail::trace

bool is_tracing() noexcept {
    using detail::observers;
    return observers::has(observers::tracer | observers::tracer_wanted);
}

void trace_mark(std::string_view text, std::source_location site) {
    detail::trace::emit_text(trace_format::event::mark, text, site);
}

trace_region::trace_region(std::string_view name, std::source_location site) {
    detail::trace::emit_text(trace_format::event::region_begin, name, site);
}

trace_region::~trace_region() {
    if (!detail::trace::is_on()) return;
    const detail::runtime_call call(detail::mobility::stays);
    detail::trace::emit(call.thread(), trace_format::event::region_end);
}

} // namespace gort
