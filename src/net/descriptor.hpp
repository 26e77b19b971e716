// One of gort's sockets as its callers share it: turns, deadlines and closing.
//
// Invariant: the number is closed only after every call that uses it has left, so no call can reach
// a later socket of the same number. System calls are made outside the runtime. All the state is
// under the lock of the number's slot, which outlives this object; so a call that has left touches
// nothing that close() lets its caller destroy.
#pragma once

#include "context/cancellable_wait.hpp"
#include "net/memory_end.hpp"
#include "net/poller.hpp"
#include "sched/border.hpp"

#include <cstdint>
#include <expected>
#include <source_location>
#include <system_error>

namespace gort::detail {

inline std::error_code kernel_error(long number) noexcept {
    return {static_cast<int>(number), std::system_category()};
}

/// Every member is for use outside the runtime, unless it says otherwise.
class descriptor {
public:
    class hold;
    class turn;

    /// Takes over a non-blocking socket. `events` has been started.
    descriptor(poller& events, int number) noexcept;
    /// Its number is -1.
    explicit descriptor(std::shared_ptr<memory_end> end) noexcept;
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor() = default;

    [[nodiscard]] poller& events() const noexcept { return events_; }
    [[nodiscard]] int number() const noexcept { return number_; }
    /// Null unless this takes the kernel's place.
    [[nodiscard]] memory_end* memory() const noexcept { return memory_.get(); }
    /// For an observed call, with no lock held: a simulation refuses all but its own.
    [[gnu::cold, gnu::noinline]] void check_use(runtime_call& call,
                                                std::source_location site = {}) const noexcept;
    /// For anyone. Under the slot's lock it is exact.
    [[nodiscard]] bool is_closed() const noexcept { return closed_; }

    /// False if it is closed.
    bool set_deadline(io_side side, nanos deadline) noexcept;

    /// False if it was closed already.
    bool close(std::source_location site) noexcept;

private:
    struct side_state {
        nanos deadline = never;
        wait_list queue; // for the turn, which is handed straight to the oldest
        bool taken = false;
        bool drained = false; // so the next attempt would fail unless an event has come
    };

    /// Inside the runtime, and under the lock.
    void leave(wake_list& woken) noexcept;

    poller& events_;
    const int number_;
    poll_slot* slot_;
    per_side<side_state> sides_;
    wait_list closer_;
    std::uint32_t calls_ = 0;
    io_side last_side_ = io_side::read; // to have begun a turn
    published<bool> closed_;
    std::shared_ptr<memory_end> memory_;
    std::uint64_t made_in_ = current_run();
};

/// Keeps the number from being closed, for a system call that does not wait.
class descriptor::hold {
public:
    explicit hold(descriptor& subject) noexcept;
    hold(const hold&) = delete;
    hold& operator=(const hold&) = delete;
    ~hold();

    /// False if it was closed already.
    explicit operator bool() const noexcept { return subject_ != nullptr; }

private:
    descriptor* subject_;
};

/// One read or write, from waiting for the turn to passing it on.
///
///     descriptor::turn reading(socket, io_side::read, ctx, site);
///     const result<std::size_t> size = reading.attempt([&](int number) { return recv(number...);
///     });
class descriptor::turn {
public:
    turn(descriptor& subject, io_side side, const context& ctx, std::source_location site) noexcept
        : subject_(subject), side_(side), limit_(ctx), governor_(governor_of(ctx)), site_(site) {}
    turn(const turn&) = delete;
    turn& operator=(const turn&) = delete;
    ~turn();

    /// Repeats `make_call(number)`, which returns a count or a negated error, until it does not ask
    /// to wait. Fails without a call if the socket is closed, the context done or the deadline
    /// past.
    template <class SystemCall>
    result<std::size_t> attempt(SystemCall make_call) noexcept {
        for (bool blocked = false;;) {
            if (const result<void> ready = prepare(blocked); !ready) [[unlikely]] {
                return std::unexpected(ready.error());
            }
            const long outcome = make_call(subject_.number_);
            if (outcome >= 0) [[likely]]
                return static_cast<std::size_t>(outcome);
            blocked = outcome == -EAGAIN;
            if (!blocked && outcome != -EINTR) return std::unexpected(kernel_error(-outcome));
        }
    }

    /// After an attempt: whether a sanitizer is watching.
    [[nodiscard]] bool is_observed() const noexcept { return observed_; }

    [[nodiscard]] memory_end* memory() const noexcept { return subject_.memory(); }

    /// The last call took all that there was, so the next may wait for an event without trying.
    void note_drained() noexcept { drained_ = true; }

    /// For an obstacle whose end brings no event: the next wait is short, and each one longer.
    /// No event cuts it short, since the failed call may itself have made one.
    void back_off() noexcept;

private:
    result<void> prepare(bool blocked) noexcept;

    // Inside the runtime, and under the lock.
    [[nodiscard]] bool is_stopped(const runtime_call& call) const noexcept;
    [[nodiscard, gnu::cold, gnu::noinline]] std::error_code reason_for_stop() const noexcept;
    [[nodiscard]] bool may_skip_attempt(const runtime_call& call) const noexcept;
    [[gnu::cold, gnu::noinline]] void queue_for_turn(runtime_call& call) noexcept;
    void begin(const runtime_call& call) noexcept;
    /// For the others who wait: the next for the turn, or a closer. Releases the lock.
    [[gnu::cold, gnu::noinline]] void pass_on(runtime_call& call) noexcept;
    /// May return for no reason. Returns an error number, or zero.
    int await_event(runtime_call& call) noexcept;
    /// Releases the lock meanwhile. True if the waker said wait_outcome::done.
    bool wait_on(runtime_call& call, wait_list& list, nanos until) noexcept;

    descriptor& subject_;
    io_side side_;
    bool entered_ = false;
    bool has_turn_ = false;
    bool drained_ = false;
    bool awaits_reply_ = false; // a read that follows a write
    bool observed_ = false;
    cancellable_wait limit_;
    const cancellation* governor_;
    std::source_location site_;
    nanos pause_ = 0;
    nanos retry_at_ = never;
};

} // namespace gort::detail
