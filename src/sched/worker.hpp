// A worker: a thread that runs goroutines while it holds a processor.
#pragma once

#include "base/atomics.hpp"
#include "base/core_steering.hpp"
#include "base/event.hpp"
#include "base/published.hpp"
#include "base/thread_probe.hpp"
#include "sched/biased_lock.hpp"
#include "sched/goroutine.hpp"
#include "sched/idle_set.hpp"
#include "sched/preemption.hpp"
#include "sched/tenure.hpp"
#include "sched/trace_seam.hpp"
#include "stack/float_mode.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdint>

namespace gort::detail {

struct processor;
struct stack_request;

/// The C++ runtime's per-thread record of exceptions in flight, as the Itanium ABI lays it out.
/// Each goroutine needs its own.
struct exception_state {
    void* caught;
    unsigned uncaught;
};

/// Records outlive their threads, so that others may glance at any worker that they have heard of.
struct alignas(cache_line) worker : tenure {
    explicit worker(scheduler& its_owner) noexcept;

    // The thread's own.
    processor* held = nullptr;
    goroutine* current = nullptr; // whose stack the thread is on
    int* errno_slot = nullptr;
    exception_state* exceptions = nullptr;
    std::uint64_t random_state;
    goroutine* chosen = nullptr; // to run next, passed across a switch
    scheduler& owner;

    bias_ticket ticket;         // of the processor that it holds
    resumable loop;             // the thread's own stack
    goroutine* ended = nullptr; // for the loop to dispose of
    sanitizers::fiber fiber{};
    bool searching = false;
    bool fed_from_outside = false; // its last search ended in the global queue or the poller

    bool has_short_slices = false;
    bool vacating = false;       // about to sleep: the next worker that it wakes can have its core
    goroutine* pinned = nullptr; // the only one that it may run
    float_mode first_float_mode{}; // the thread's own, in which every goroutine starts
    std::uint32_t pins = 0;
    std::uint32_t lone_reads = 0; // of shared mutexes
    alignas(cache_line) trace::stream trace;

    // Shared with those who wake it.
    struct alignas(cache_line) bed : sleeper {
        event alarm;
        core_steering steering;

        /// Comes before each wake-up.
        void offer_own_core() noexcept;
    } sleep;
    worker* next_in_rota = nullptr;

    // Shared with the monitor.
    thread_probe probe;
    preemption_timer timer;
    published<std::uint64_t> preempted_at_pick;
    published<std::uint64_t> announced_block_at; // the pick that is in blocking(), until it parks

    std::atomic<stack_request*> stack_wanted{nullptr}; // by a dump

    // For metrics, which sum those of all workers.
    published<std::uint64_t> preemptions;
    delay_counts delays;
    delay_stamp pinned_stamp{}; // of `pinned`, whose record has no room for it

    // The janitor's.
    worker* next_worker = nullptr;
    pthread_t thread{};
    std::atomic<bool> finished{false};
    std::atomic<bool> claimed{false}; // its thread has been detached, or is being joined
    bool joinable = false;

    /// Hands a processor to this thread, which is suspended or pinned and will await it.
    void grant(processor& spare) noexcept {
        granted_ = &spare;
        sleep.offer_own_core();
        grant_made_.signal();
    }
    /// Null if the deadline comes first.
    processor* await_grant(nanos deadline) noexcept {
        return grant_made_.wait_until(deadline) ? granted_ : nullptr;
    }

    /// Uniform below `bound`.
    std::uint32_t random(std::uint32_t bound) noexcept { return draw(random_state, bound); }
    static std::uint32_t draw(std::uint64_t& state, std::uint32_t bound) noexcept {
        state = (state * 6364136223846793005U) + 1442695040888963407U;
        return static_cast<std::uint32_t>(((state >> 32) * bound) >> 32);
    }

    /// Makes this the calling thread's worker, until unbind().
    void bind() noexcept;
    static void unbind() noexcept;

private:
    processor* granted_ = nullptr;
    event grant_made_;
};

/// Null on a plain thread. A compiler may keep a thread-local's address across a call, and after a
/// park that is another thread's, so the address is worked out where no optimiser can see it.
[[gnu::always_inline]] inline worker* this_worker() noexcept {
    worker* found; // NOLINT(cppcoreguidelines-init-variables)
#if defined(__x86_64__)
    asm volatile("movq gort_this_worker@gottpoff(%%rip), %0\n\tmovq %%fs:(%0), %0" : "=r"(found));
#elif defined(__aarch64__)
    void* base; // NOLINT(cppcoreguidelines-init-variables)
    asm volatile("mrs %1, tpidr_el0\n\tadrp %0, :gottprel:gort_this_worker\n\t"
                 "ldr %0, [%0, #:gottprel_lo12:gort_this_worker]\n\tldr %0, [%1, %0]"
                 : "=&r"(found), "=&r"(base));
#else
#error "gort runs on x86-64 and AArch64"
#endif
    return found;
}

/// For runnable goroutines that the caller is about to put on `queue`, or on the global one.
inline void note_moved(std::span<goroutine* const> runnable, const processor* queue,
                       wake_reason reason) noexcept {
    if (observers::any()) [[unlikely]]
        trace::moved(this_worker(), runnable, queue, reason);
}

} // namespace gort::detail
