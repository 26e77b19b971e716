// Waiting on a descriptor without using it.
//
// Only poll() says that it is ready. An event wakes the waiter through a link in the descriptor's
// slot; a select does not know that link, so it starts again, and asks.
#include <gort/net/readiness.hpp>

#include "chan/channel.hpp"
#include "net/race_edges.hpp"
#include "net/socket_state.hpp"

#include <poll.h>

#include <cstring>
#include <mutex>

namespace gort::detail {
namespace {

/// What a look found: one of these, or an error number.
constexpr int is_ready = 0;
constexpr int not_ready = EAGAIN;
constexpr int was_closed = -1;

/// For use inside the runtime, by one waiter at a time.
class onlooker {
public:
    /// `owner` is null unless the descriptor is one of gort's sockets.
    onlooker(poller& events, int number, io_side side, const descriptor* owner) noexcept
        : events_(events), number_(number), side_(side), owner_(owner) {}

    int look() noexcept {
        if (const int failure = std::exchange(failure_, 0)) return failure;
        if (const memory_end* end = memory(); end != nullptr && !is_closed()) {
            return end->is_ready(side_) ? is_ready : not_ready;
        }
        pollfd asked{number_, side_ == io_side::read ? short{POLLIN} : short{POLLOUT}, 0};
        timespec no_wait{};
        long count = 0;
        do {
            count = is_closed() ? 0 : system_call(SYS_ppoll, &asked, 1, &no_wait, nullptr, 0);
        } while (count == -EINTR);
        if (is_closed()) return was_closed; // the number may have been another's by then
        if (count < 0) return static_cast<int>(-count);
        if ((asked.revents & POLLNVAL) != 0) return EBADF;
        return count != 0 ? is_ready : not_ready;
    }

    /// After a look that found it not ready. False if no event will come; the next look says why.
    bool begin_wait(waiter& waiting) noexcept {
        memory_end* const end = memory();
        failure_ = end != nullptr ? 0 : events_.reopen();
        if (failure_ != 0) return false;
        poll_slot& slot = end != nullptr ? end->slot : events_.slot_of(number_);
        const std::lock_guard hold(slot.lock);
        if (is_closed() || (end != nullptr && end->is_ready(side_))) return false;
        if (const int error = end != nullptr ? 0 : events_.watch(number_, slot, side_)) {
            if (error != poller::stopped) failure_ = error;
            return false;
        }
        enlist(slot.waiters[side_], link_, waiting);
        if (end == nullptr) events_.count_user(1);
        slot_ = &slot;
        return true;
    }

    void end_wait() noexcept {
        poll_slot* slot = std::exchange(slot_, nullptr);
        if (slot == nullptr) return;
        const std::lock_guard hold(slot->lock);
        delist(slot->waiters[side_], link_);
        if (memory() == nullptr) events_.count_user(-1);
    }

    /// Wakes the waiter as an event would.
    void nudge(runtime_call& call, waiter& waiting) noexcept {
        if (!waiting.claim()) return;
        waiting.winner = &link_;
        waiting.wake(call, {wake_reason::network});
    }

    void tell_race_detector() const noexcept {
        race_edges::after_receiving();
        if (is_closed()) race_edges::after_being_interrupted(owner_);
    }

private:
    [[nodiscard]] memory_end* memory() const noexcept {
        return owner_ != nullptr ? owner_->memory() : nullptr;
    }
    [[nodiscard]] bool is_closed() const noexcept {
        return owner_ != nullptr && owner_->is_closed();
    }

    poller& events_;
    int number_;
    io_side side_;
    const descriptor* owner_;
    int failure_ = 0;
    poll_slot* slot_ = nullptr; // during a wait
    wait_link link_{};
};

/// Its channel belongs to one case, so only that case's select calls it.
class readiness_feed final : public channel_feed {
public:
    readiness_feed(channel& fed, int number, io_side side, socket_state* socket) noexcept
        : fed_(fed), socket_(socket),
          watch_(real_poller(), number, side, socket != nullptr ? &socket->file : nullptr) {
        retain(socket);
    }
    ~readiness_feed() override {
        if (socket_ != nullptr) release(socket_);
    }

private:
    bool ready(const runtime_call& /*call*/) noexcept override {
        // An error is given only once, so it is kept until it has been taken.
        if (found_ == is_ready || found_ == not_ready) found_ = watch_.look();
        return found_ != not_ready;
    }

    bool take(runtime_call& call, wake_list& /*woken*/, void* sink) noexcept override {
        if (call.observed()) watch_.tell_race_detector();
        const std::int64_t value = std::exchange(found_, not_ready);
        std::memcpy(sink, &value, sizeof value);
        return value != not_ready;
    }

    void receivers_changed(runtime_call& call) noexcept override {
        const wait_link* receiver = fed_.receivers.oldest.load(relaxed);
        if (receiver == nullptr) {
            watch_.end_wait();
        } else if (!watch_.begin_wait(*receiver->owner)) {
            watch_.nudge(call, *receiver->owner);
        }
    }

    channel& fed_;
    socket_state* socket_;
    onlooker watch_;
    int found_ = not_ready;
};

channel_ref make_watch(int number, io_side side, socket_state* socket) {
    // If the poller cannot be opened, the wait tries again and reports that.
    if (socket == nullptr || socket->file.memory() == nullptr) {
        static_cast<void>(real_poller().start());
    } else {
        runtime_call call(mobility::stays);
        if (call.observed()) socket->file.check_use(call);
    }
    channel& made = make_fed_channel(element_type_of<std::int64_t>, sizeof(readiness_feed));
    made.is_fed = true;
    made.feed = new (made.ring()) readiness_feed(made, number, side, socket);
    return channel_ref(&made);
}

} // namespace

channel_ref watch_readiness(int descriptor, io_side side) {
    return descriptor >= 0 ? make_watch(descriptor, side, nullptr) : channel_ref(nullptr);
}

channel_ref watch_readiness(const net::socket& watched, io_side side) {
    socket_state* state = socket_access::of(watched);
    return state != nullptr ? make_watch(state->file.number(), side, state) : channel_ref(nullptr);
}

result<void> readiness_outcome(std::int64_t value) noexcept {
    return value == was_closed ? closed_failure() : to_result(-value);
}

result<void> wait_until_ready(const context& ctx, int descriptor, io_side side,
                              std::source_location site) {
    if (descriptor < 0) return readiness_outcome(EBADF);
    if (const int error = real_poller().start()) return readiness_outcome(error);
    const cancellable_wait limit(ctx);
    onlooker watch(real_poller(), descriptor, side, nullptr);
    runtime_call call(mobility::may_move);
    for (;;) {
        if (limit.is_done()) return limit.failure();
        if (const int found = watch.look(); found != not_ready) {
            if (call.observed()) watch.tell_race_detector();
            return readiness_outcome(found);
        }
        waiter waiting(call, limit.wakers_needed(), goroutine_state::network, site);
        if (!watch.begin_wait(waiting)) watch.nudge(call, waiting);
        static_cast<void>(limit.wait(call, waiting));
        watch.end_wait();
    }
}

} // namespace gort::detail
