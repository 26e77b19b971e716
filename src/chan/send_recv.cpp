// Send, receive and close on one channel.
#include "chan/operation.hpp"
#include "context/cancellable_wait.hpp"

#include <stdexcept>

namespace gort::detail {
namespace {

enum class side : std::uint8_t { send, recv };

constexpr wake_reason reason_of(side own) noexcept {
    return own == side::send ? wake_reason::send : wake_reason::receive;
}

constexpr goroutine_state state_of(side own) noexcept {
    return own == side::send ? goroutine_state::chan_send : goroutine_state::chan_recv;
}

[[gnu::always_inline]] inline transfer transfer_of(attempt settled) noexcept {
    if (settled == attempt::closed) return transfer::closed;
    return settled == attempt::would_block ? transfer::would_block : transfer::done;
}

[[gnu::noinline]] void withdraw(runtime_call& call, channel& target, wait_list& queue,
                                wait_link& link) noexcept {
    const std::lock_guard hold(target.lock);
    delist(queue, link);
    if (target.is_fed) target.feed->receivers_changed(call);
    if (call.observed()) race_edges::after_withdrawing(link);
}

/// Begins with the lock held, and releases it. If a move threw, the exception is in `failure`.
template <side Side, element_kind Kind>
[[gnu::always_inline]] inline transfer
exchange(runtime_call& call, channel& target, void* value, put_function put, patience mode,
         std::exception_ptr* failure, std::source_location site,
         cancellable_wait limit = {}) noexcept {
    for (;; target.lock.lock()) {
        operation<Kind> step(call, target, failure, {reason_of(Side), site});
        const attempt result = Side == side::send ? step.send(value) : step.recv(value, put);
        const bool stalled = Kind == element_kind::object && result == attempt::busy;
        if (!stalled && (result != attempt::would_block || mode == patience::no_wait)) {
            step.finish();
            return transfer_of(result);
        }

        waiter waiting(call, limit.wakers_needed(), state_of(Side), site, mobility_of(mode));
        waiting.is_for(&target);
        waiting.failure = failure;
        wait_list& own_side = Side == side::send ? target.senders : target.receivers;
        wait_list& queue = stalled ? target.stalled : own_side;
        wait_link link;
        enlist(queue, link, waiting, value, put);
        if (Side == side::recv && target.is_fed) [[unlikely]] {
            target.feed->receivers_changed(lent_call(call));
        }
        if (call.observed()) [[unlikely]]
            race_edges::before_parking(link);
        step.finish();
        if (!limit.wait(call, waiting)) {
            withdraw(lent_call(call), target, queue, link);
            return transfer::cancelled;
        }

        if (call.observed()) [[unlikely]]
            race_edges::after_waking(&target, link);
        if (Kind != element_kind::object || waiting.outcome != wait_outcome::retry) {
            return waiting.outcome == wait_outcome::closed ? transfer::closed : transfer::done;
        }
    }
}

template <side Side>
[[gnu::always_inline]] inline transfer exchange_any(channel* target, void* value, put_function put,
                                                    patience mode, std::source_location site,
                                                    cancellable_wait limit = {}) {
    if (target == nullptr) {
        if (mode == patience::no_wait) return transfer::would_block;
        runtime_call call(mobility::may_move);
        waiter waiting(call, limit.wakers_needed(), goroutine_state::nil_chan, site);
        static_cast<void>(limit.wait(call, waiting));
        return transfer::cancelled;
    }
    std::exception_ptr failure;
    const transfer status = with_kind(*target, [&]<element_kind Kind> {
        runtime_call call(mobility_of(mode));
        if (call.observed()) [[unlikely]]
            observe_use(call, *target, Side == side::send ? "sends" : "receives", site);
        lock_for<Kind>(call, *target);
        return exchange<Side, Kind>(call, *target, value, put, mode, &failure, site, limit);
    });
    if (failure) std::rethrow_exception(failure);
    return status;
}

template <side Side>
std::error_code exchange_within(const context& ctx, channel* target, void* value, put_function put,
                                std::source_location site) {
    const cancellable_wait limit(ctx);
    if (!limit.is_done()) {
        const transfer status = exchange_any<Side>(target, value, put, patience::wait, site, limit);
        if (status == transfer::done) return {};
        if (status == transfer::closed) return errc::closed;
    }
    return limit.failure().error();
}

/// How a fast path has the channel to itself.
struct quick_access {
    enum class way : std::uint8_t { none, passing, locked };

    /// Enters gort and passes or takes the lock, if nothing stands in the way.
    [[gnu::always_inline]] way begin(channel* target) noexcept {
        if (self == nullptr || target == nullptr) [[unlikely]]
            return way::none;
        self->cross();
        if (self->alerts.load(relaxed) == 0) [[likely]] {
            ticket = self->ticket;
            if (target->lock.try_pass(ticket)) return way::passing;
            user = self->held->index;
            if (target->lock.try_lock_as(user)) [[likely]]
                return way::locked;
        }
        self->cross();
        return way::none;
    }

    [[gnu::always_inline]] void end_passing() const noexcept {
        ticket.end_passing();
        self->cross();
    }

    [[gnu::always_inline]] void unlock(channel& target) const noexcept {
        target.lock.court(user);
        target.lock.unlock();
        self->cross();
    }

    worker* self = this_worker();
    bias_ticket ticket;
    std::uint32_t user = 0;
};

[[gnu::noinline]] transfer send_any(channel* target, void* value, patience mode,
                                    std::source_location site) {
    return exchange_any<side::send>(target, value, nullptr, mode, site);
}

[[gnu::noinline]] void send_word_generally(channel* target, std::uint64_t word,
                                           std::source_location site) {
    if (sanitizers::detects_races())
        race_edges::note_plain_send(target, __builtin_return_address(0));
    if (send_any(target, &word, patience::wait, site) == transfer::closed) throw_send_on_closed();
}

[[gnu::noinline, gnu::flatten]] void send_word_locked(channel& target, std::uint64_t word,
                                                      std::source_location site, worker& self) {
    {
        runtime_call call(self, false);
        const transfer status = exchange<side::send, element_kind::word>(
            call, target, &word, nullptr, patience::wait, nullptr, site);
        if (status == transfer::done) [[likely]]
            return;
    }
    throw_send_on_closed();
}

[[gnu::noinline]] received_word recv_word_generally(channel* target, std::source_location site) {
    std::uint64_t word = 0;
    const transfer status = recv_value(target, &word, nullptr, patience::wait, site);
    return {word, status};
}

[[gnu::noinline, gnu::flatten]] received_word
recv_word_locked(channel& target, std::source_location site, worker& self) noexcept {
    runtime_call call(self, false);
    std::uint64_t word = 0;
    const transfer status = exchange<side::recv, element_kind::word>(call, target, &word, nullptr,
                                                                     patience::wait, nullptr, site);
    return {word, status};
}

} // namespace

// These two keep the case that only touches the buffer free of any stack frame.

void send_word(channel* target, std::uint64_t word, std::source_location site) {
    quick_access access;
    const auto way = access.begin(target);
    if (way == quick_access::way::locked) {
        if (!try_push(*target, word)) return send_word_locked(*target, word, site, *access.self);
        return access.unlock(*target);
    }
    if (way == quick_access::way::passing) {
        const bool pushed = try_push(*target, word);
        access.end_passing();
        if (pushed) [[likely]]
            return;
    }
    send_word_generally(target, word, site);
}

received_word recv_word(channel* target, std::source_location site) {
    quick_access access;
    const auto way = access.begin(target);
    std::uint64_t word = 0;
    if (way == quick_access::way::locked) {
        if (!try_pop(*target, word)) return recv_word_locked(*target, site, *access.self);
        access.unlock(*target);
        return {word, transfer::done};
    }
    if (way == quick_access::way::passing) {
        const bool popped = try_pop(*target, word);
        access.end_passing();
        if (popped) [[likely]]
            return {word, transfer::done};
    }
    return recv_word_generally(target, site);
}

transfer send_value(channel* target, void* value, patience mode, std::source_location site) {
    if (sanitizers::detects_races() && mode == patience::wait) [[unlikely]]
        race_edges::note_plain_send(target, __builtin_return_address(0));
    return send_any(target, value, mode, site);
}

transfer recv_value(channel* target, void* sink, put_function put, patience mode,
                    std::source_location site) {
    return exchange_any<side::recv>(target, sink, put, mode, site);
}

std::error_code send_value(channel* target, void* value, const context& limit,
                           std::source_location site) {
    return exchange_within<side::send>(limit, target, value, nullptr, site);
}

std::error_code recv_value(channel* target, void* sink, put_function put, const context& limit,
                           std::source_location site) {
    return exchange_within<side::recv>(limit, target, sink, put, site);
}

bool close_channel(channel* target, std::source_location site) {
    if (target == nullptr) throw std::logic_error("gort: close of a nil channel");
    channel_ref keep_alive; // the first to be released may drop the last handle
    runtime_call call(mobility::stays);
    if (call.observed()) observe_use(call, *target, "closes a channel", site);

    for (target->lock.lock(); target->busy; target->lock.lock()) {
        waiter waiting(call, wakers::one, goroutine_state::chan_send, site, mobility::stays);
        wait_link link;
        enlist(target->stalled, link, waiting);
        target->lock.unlock();
        waiting.wait(call);
    }
    if (target->closed) {
        target->lock.unlock();
        return false;
    }
    if (call.observed()) {
        race_edges::note_close(*target, __builtin_return_address(0));
        race_edges::before_closing(*target);
    }
    target->closed = true;
    if (observers::any()) trace::channel_closed(call.thread(), target, site);

    if (has_waiters(target->receivers) || has_waiters(target->senders)) {
        keep_alive = channel_ref::share(target);
    }
    while (!release_some_waiters(call, *target, {wake_reason::close, site})) {
        call.leave();
        call.enter(mobility::stays);
        target->lock.lock();
    }
    return true;
}

bool release_some_waiters(runtime_call& call, channel& target, wake_cause cause) noexcept {
    wake_list released;
    const bool finished = released.claim_from(target.receivers, wait_outcome::closed, wake_batch) &&
                          released.claim_from(target.senders, wait_outcome::closed, wake_batch);
    if (call.observed()) released.for_each(race_edges::before_releasing);
    target.lock.unlock();
    released.wake_all(call, cause);
    return finished;
}

} // namespace gort::detail
