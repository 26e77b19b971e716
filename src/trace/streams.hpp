// Appending an event to the calling thread's stream, inside a call.
#pragma once

#include "sched/processor.hpp"
#include "sched/trace_seam.hpp"
#include "sched/worker.hpp"
#include "trace/chunks.hpp"
#include "trace/encoding.hpp"
#include "trace/ticks.hpp"

#include <gort/procs.hpp>

#include <algorithm>

namespace gort::detail::trace {

using trace_format::event;

inline std::uint32_t number_of(const processor* one) noexcept {
    if (one == nullptr) return 0;
    return one->is_express() ? max_procs + 1 : one->index;
}

/// The file's waits are goroutine_state's, but the file's may never change.
inline trace_format::wait wait_of(goroutine_state state) noexcept {
    static_assert(std::to_underlying(goroutine_state::runnable) ==
                      std::to_underlying(trace_format::wait::none) &&
                  std::to_underlying(goroutine_state::network) ==
                      std::to_underlying(trace_format::wait::network));
    return static_cast<trace_format::wait>(state);
}

/// What a parked goroutine waits on, if that is one object.
inline object_field awaited_by(const goroutine& parked, goroutine_state state) noexcept {
    const bool has_one = is_waiting(state) && state != goroutine_state::select;
    return {has_one ? parked.waiting->object : nullptr};
}

/// Reading the clock is half of an event's cost.
enum class stamp : std::uint8_t { fresh, as_last };

/// Makes room. False if the event is not wanted, or has been counted as lost.
bool renew(stream& own, const worker* thread) noexcept;

template <class... Fields>
[[gnu::always_inline]] inline void append(stream& own, event kind, std::uint64_t now,
                                          Fields... fields) noexcept {
    now = std::max(now, own.ticks);
    encoder out{own.cursor, own.object};
    out.put_all(kind, now - own.ticks, fields...);
    own.ticks = now;
    own.cursor = out.cursor;
    own.object = out.object;
    own.open->used.store(static_cast<std::uint32_t>(out.cursor - own.open->bytes.data()),
                         release_order);
}

void append_sync(stream& own, std::uint64_t now) noexcept;

[[gnu::always_inline]] inline bool has_room(const stream& own) noexcept {
    return own.epoch == chunks.epoch() && own.cursor < own.limit;
}

/// The stream of plain threads and the monitor, locked, and synced to the caller.
class shared_access {
public:
    /// An event from the past is `dated`, and on no thread in particular.
    explicit shared_access(std::uint64_t dated = 0) noexcept;
    shared_access(const shared_access&) = delete;
    shared_access& operator=(const shared_access&) = delete;
    ~shared_access();

    /// Null if the event is not wanted.
    [[nodiscard]] stream* get() const noexcept { return ready_; }

    /// Seals its chunk, once nothing records.
    static void close() noexcept;
    /// In the child of a fork.
    static void forget() noexcept;

private:
    stream* ready_ = nullptr;
};

template <class... Fields>
[[gnu::noinline]] void emit_shared(event kind, Fields... fields) noexcept {
    const shared_access shared;
    if (shared.get() != nullptr) append(*shared.get(), kind, ticks::now(), fields...);
}

template <stamp When = stamp::fresh, class... Fields>
[[gnu::always_inline]] inline void emit(worker* thread, event kind, Fields... fields) noexcept {
    if (thread == nullptr) return emit_shared(kind, fields...);
    stream& own = thread->trace;
    if (has_room(own) || renew(own, thread)) [[likely]]
        append(own, kind, When == stamp::fresh ? ticks::now() : own.ticks, fields...);
}

/// Gives every worker, or relieves it of, the alert that keeps channels off their silent fast path.
void alert_workers() noexcept;

} // namespace gort::detail::trace
