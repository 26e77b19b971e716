// What the runtime tells src/trace. Each call is made only if observers::any(), and records nothing
// unless a trace is being taken. Those that take a thread are for inside a call; null is a plain
// one.
#pragma once

#include "base/trace_format.hpp"
#include "sched/observers.hpp"

#include <cstddef>
#include <cstdint>
#include <source_location>
#include <span>

namespace gort::detail {

class runtime_call;
struct goroutine;
struct processor;
struct worker;

using wake_reason = trace_format::reason;

struct wake_cause {
    /// If the waker has no site, the wait's stands in.
    constexpr wake_cause(wake_reason why, std::source_location where = {}) noexcept
        : reason(why), site(where) {}

    wake_reason reason;
    std::source_location site;
};

namespace trace {

struct chunk;

/// Where a thread's events go, and what a reader of them knows so far.
struct stream {
    std::uint32_t epoch = 0;
    std::uint32_t processor = 0;
    std::byte* cursor = nullptr;
    std::byte* limit = nullptr; // any event fits before it
    chunk* open = nullptr;
    std::uint64_t ticks = 0;
    std::uintptr_t object = 0;
    std::uint64_t goroutine = 0;
    int thread = 0;
};

// Before the goroutine is queued, so that it is still the caller's. A null queue is the global one.
void started(worker* thread, const goroutine& fresh, const processor* queue) noexcept;
void woken(worker* thread, const goroutine& parked, const processor* queue,
           wake_cause cause) noexcept;
void moved(worker* thread, std::span<goroutine* const> runnable, const processor* queue,
           wake_reason reason) noexcept;

// Of the thread's current goroutine.
void runs(worker& thread) noexcept;
void parks(worker& thread) noexcept;
void yields(worker& thread, wake_cause cause) noexcept;
void suspends(worker& thread, wake_reason reason) noexcept;
/// Calls `on_end` too, after which the goroutine's code may be unloaded.
void ends(runtime_call& call, const goroutine& ended) noexcept;

void attached(worker& thread) noexcept;
void detached(worker& thread) noexcept;
void retaken(const processor& subject, const worker& loser, wake_reason reason) noexcept;
/// The thread is ending. Called whether or not anything observes.
void retire(worker& thread) noexcept;

/// Under the channel's lock.
void channel_used(worker* thread, trace_format::event kind, const void* channel,
                  std::source_location site, std::size_t fill, std::size_t capacity) noexcept;
void channel_closed(worker* thread, const void* channel, std::source_location site) noexcept;

// Outside a call.

/// Acts on GORT_TRACE, once, and says whether anything records. Throws std::system_error if the
/// file cannot be written.
bool begin_if_wanted();
void channel_made(const void* channel, std::size_t capacity, std::source_location site) noexcept;
/// On the goroutine, around all of its code.
void before_closure(const goroutine& self);
void after_closure(const goroutine& self);
/// Gives the writer a moment to save the last events. Safe in a signal handler.
void flush_before_abort() noexcept;

} // namespace trace
} // namespace gort::detail
