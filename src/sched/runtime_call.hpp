// Marks the time that a thread spends inside gort.
//
// Inside, a thread may use its processor and take short locks, but neither runs users' code nor
// calls malloc. Outside, it can lose its processor or be suspended at any instruction, so a
// goroutine never leaves between enlisting a waiter and waiting. Calls do not nest: what runs
// inside passes the runtime_call along.
#pragma once

#include "base/nanos.hpp"
#include "sched/worker.hpp"
#include "stack/sanitizers.hpp"

#include <cstdint>
#include <source_location>

namespace gort::detail {

class driver;

enum class mobility : std::uint8_t {
    stays,    // the call returns on the thread that made it
    may_move, // it may wait, and so may return on another
    ends      // a goroutine's last call: it needs no processor, and is not worth preempting
};

class runtime_call {
public:
    [[gnu::always_inline]] explicit runtime_call(mobility kind) noexcept { enter(kind); }

    /// For code that begins inside: a worker's loop, a new goroutine, or what a fast path left
    /// over.
    runtime_call(worker& inside, bool observed) noexcept : self_(&inside), observed_(observed) {}

    runtime_call(const runtime_call&) = delete;
    runtime_call& operator=(const runtime_call&) = delete;
    [[gnu::always_inline]] ~runtime_call() { leave(); }

    /// A pair of leave() and enter() lets users' code run in the middle of a call.
    [[gnu::always_inline]] void enter(mobility kind) noexcept {
        self_ = this_worker();
        observed_ = false;
        if (self_ != nullptr) [[likely]] {
            self_->cross();
            if (self_->is_undisturbed()) [[likely]]
                return;
        }
        observed_ = attend(kind);
        self_ = this_worker();
    }

    [[gnu::always_inline]] void leave() noexcept {
        if (observed_) [[unlikely]]
            leave_observed(self_);
        if (self_ != nullptr) [[likely]]
            self_->cross();
    }

    /// The one check for the sanitizers and the driver.
    [[nodiscard]] bool observed() const noexcept { return observed_; }

    /// Each is null on a plain thread. A goroutine may lack a processor too.
    [[nodiscard]] worker* thread() const noexcept { return self_; }
    [[nodiscard]] processor* held() const noexcept {
        return self_ != nullptr ? self_->held : nullptr;
    }
    [[nodiscard]] goroutine* current() const noexcept {
        return self_ != nullptr ? self_->current : nullptr;
    }

    /// Null outside a simulation.
    [[nodiscard]] driver* driven_by() const noexcept {
        return observed_ ? driver_of(self_) : nullptr;
    }
    /// Tells a simulation what the goroutine does, for its report. `action` is a literal.
    void note(const char* action, std::source_location site = {}) const noexcept {
        if (observed_) [[unlikely]]
            note_on(self_, action, site);
    }

    /// After a switch of stacks.
    void resumed_on(worker& thread) noexcept { self_ = &thread; }

    [[nodiscard]] nanos now() const noexcept { return observed_ ? now_on(self_) : real_now(); }

    /// Uniform below `bound`, unless a driver chooses.
    [[nodiscard]] std::uint32_t choose(std::uint32_t bound) const noexcept {
        return self_ != nullptr && !observed_ ? self_->random(bound) : choose_on(self_, bound);
    }

    /// The clock of a thread's scheduler; also for use outside a call.
    static nanos now_on(const worker* thread) noexcept;

private:
    friend class lent_call;

    runtime_call(worker* thread, bool observed) noexcept : self_(thread), observed_(observed) {}

    /// Returns whether the call is observed.
    static bool attend(mobility kind) noexcept;
    static void leave_observed(worker* thread) noexcept;
    static void offer_switch(worker* thread) noexcept;
    static driver* driver_of(const worker* thread) noexcept;
    static void note_on(const worker* thread, const char* action,
                        std::source_location site) noexcept;
    /// For a call that stands in for another, which will do the leaving.
    void dismiss() noexcept {
        self_ = nullptr;
        observed_ = false;
    }
    static std::uint32_t choose_on(worker* thread, std::uint32_t bound) noexcept;

    worker* self_;
    bool observed_;
};

/// A copy of a call, for a function that is not inlined and comes back on the same thread. If a hot
/// path never gives away its own call's address, the compiler keeps what it knows of that call.
class lent_call {
public:
    [[gnu::always_inline]] explicit lent_call(const runtime_call& own) noexcept
        : copy_(own.self_, own.observed_) {}
    lent_call(const lent_call&) = delete;
    lent_call& operator=(const lent_call&) = delete;
    [[gnu::always_inline]] ~lent_call() { copy_.dismiss(); }

    [[gnu::always_inline]] operator runtime_call&() noexcept { return copy_; }

private:
    runtime_call copy_;
};

/// Puts off the suspension of the caller while users' code runs in the middle of an operation, for
/// which others may be waiting. Made and destroyed inside the call.
class preemption_hold {
public:
    explicit preemption_hold(const runtime_call& call) noexcept : holder_(call.current()) {
        if (holder_ != nullptr) ++holder_->preemption_holds;
    }
    preemption_hold(const preemption_hold&) = delete;
    preemption_hold& operator=(const preemption_hold&) = delete;
    ~preemption_hold() {
        if (holder_ != nullptr) --holder_->preemption_holds;
    }

private:
    goroutine* holder_;
};

} // namespace gort::detail
