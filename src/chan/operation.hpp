// One attempt to send or receive, shared by plain operations and select.
#pragma once

#include "chan/channel.hpp"
#include "chan/race_edges.hpp"
#include "sched/wait.hpp"

#include <cstring>
#include <exception>

namespace gort::detail {

enum class attempt : std::uint8_t {
    done,
    closed,
    would_block,
    busy,  // another operation is moving an object
    threw, // moving the caller's value did
};

inline mobility mobility_of(patience mode) noexcept {
    return mode == patience::wait ? mobility::may_move : mobility::stays;
}

/// Begins with the channel's lock held, and ends with finish(), which releases it.
template <element_kind Kind>
class operation {
    static constexpr bool moves_objects = Kind == element_kind::object;

public:
    /// `failure` receives what a move throws; only objects need it.
    operation(runtime_call& call, channel& target, std::exception_ptr* failure,
              wake_cause cause) noexcept
        : call_(call), target_(target), failure_(failure), cause_(cause) {}

    [[gnu::always_inline]] attempt send(void* value) noexcept {
        return traced(try_send(value), trace_format::event::send,
                      trace_format::event::send_to_waiter);
    }

    [[gnu::always_inline]] attempt recv(void* sink, put_function put) noexcept {
        return traced(try_recv(sink, put), trace_format::event::receive,
                      trace_format::event::receive_from_waiter);
    }

    [[gnu::always_inline]] void finish() noexcept {
        const element_type* type = nullptr; // a sender may drop the last handle after the unlock
        if constexpr (moves_objects) {
            if (!target_.busy) woken_.claim_from(target_.stalled, wait_outcome::retry);
            type = target_.type;
            // To a sanitizer, a reused cell would look like memory that two goroutines race for.
            if (spent_cell_ != nullptr && !call_.observed())
                target_.spares.keep(*type, spent_cell_);
        }
        unlock_for<Kind>(target_);
        woken_.wake_all(call_, cause_);
        if (moves_objects && spent_cell_ != nullptr) {
            call_.leave();
            type->destroy(spent_cell_);
            spare_cells::let_go(*type, spent_cell_);
            call_.enter(mobility::stays);
        }
    }

private:
    [[gnu::always_inline]] attempt traced(attempt result, trace_format::event alone,
                                          trace_format::event with_waiter) noexcept {
        if (result == attempt::done && observers::any()) [[unlikely]] {
            trace::channel_used(call_.thread(), woken_.empty() ? alone : with_waiter, &target_,
                                cause_.site, target_.count, target_.capacity);
        }
        return result;
    }

    [[gnu::always_inline]] attempt try_send(void* value) noexcept {
        if (moves_objects && target_.busy) return attempt::busy;
        if (target_.closed) [[unlikely]]
            return seen_closed();
        if (wait_link* receiver = claim_oldest(target_.receivers)) {
            const bool moved = serve(*receiver, [&] {
                return deliver(receiver->value, receiver->put, value, failure_);
            });
            if (call_.observed() && moved) [[unlikely]]
                race_edges::pass_through_slot(target_, *receiver);
            if (moved) return attempt::done;
            receiver->owner->outcome = wait_outcome::retry;
            return attempt::threw;
        }
        if (target_.count == target_.capacity) return attempt::would_block;
        return store(value, failure_, nullptr) ? attempt::done : attempt::threw;
    }

    [[gnu::always_inline]] attempt try_recv(void* sink, put_function put) noexcept {
        if (moves_objects && target_.busy) return attempt::busy;
        if (target_.count != 0) {
            if (!load(sink, put)) return attempt::threw;
            take_from_sender([&](wait_link& sender) {
                return store(sender.value, sender.owner->failure, &sender);
            });
            return attempt::done;
        }
        if (take_from_sender([&](const wait_link& sender) {
                return deliver(sink, put, sender.value, sender.owner->failure);
            })) {
            return attempt::done;
        }
        if (target_.closed) [[unlikely]]
            return seen_closed();
        if (Kind == element_kind::word && target_.is_fed) [[unlikely]]
            return take_fed(sink);
        return attempt::would_block;
    }

    [[gnu::always_inline]] attempt seen_closed() noexcept {
        if (call_.observed()) [[unlikely]]
            race_edges::after_seeing_closed(target_);
        return attempt::closed;
    }

    [[gnu::always_inline]] attempt take_fed(void* sink) noexcept {
        wake_list served; // kept apart so that the common path's list stays in registers
        const bool taken = target_.feed->take(lent_call(call_), served, sink);
        woken_ = served;
        if (taken && call_.observed()) race_edges::after_being_fed(target_);
        return taken ? attempt::done : attempt::would_block;
    }

    template <class Move>
    [[gnu::always_inline]] bool serve(wait_link& partner, Move move) noexcept {
        woken_.add(partner);
        if (call_.observed()) [[unlikely]]
            race_edges::before_serving(target_, partner);
        const bool moved = move();
        if (call_.observed()) [[unlikely]]
            race_edges::after_serving(target_, partner);
        return moved;
    }

    /// A sender whose value cannot be moved gets the exception, and the next one is tried.
    template <class Move>
    [[gnu::always_inline]] bool take_from_sender(Move move) noexcept {
        while (has_waiters(target_.senders) && !target_.closed) {
            wait_link* sender = claim_oldest(target_.senders);
            if (sender == nullptr) break;
            if (serve(*sender, [&] { return move(*sender); })) return true;
            sender->owner->outcome = wait_outcome::threw;
        }
        return false;
    }

    // The three ways in which a value moves. Each is false if that threw.

    [[gnu::always_inline]] bool deliver(void* sink, put_function put, void* value,
                                        std::exception_ptr* failure) noexcept {
        if constexpr (moves_objects) return while_busy(failure, [&] { put(sink, value); });
        is_plain() ? put(sink, value) : copy(sink, value);
        return true;
    }

    [[gnu::always_inline]] bool store(void* value, std::exception_ptr* failure,
                                      wait_link* parked_sender) noexcept {
        std::byte* slot = target_.tail_slot();
        if constexpr (moves_objects) {
            void* cell = nullptr;
            if (!while_busy(failure, [&] { cell = move_into_cell(value); })) return false;
            copy(slot, static_cast<const void*>(&cell));
        } else {
            is_plain() ? target_.type->move_construct(slot, value) : copy(slot, value);
        }
        if (call_.observed()) [[unlikely]]
            race_edges::after_store(target_, parked_sender);
        target_.push_slot();
        return true;
    }

    [[gnu::always_inline]] bool load(void* sink, put_function put) noexcept {
        std::byte* slot = target_.head_slot();
        race_token* token = nullptr;
        if (call_.observed()) [[unlikely]]
            token = race_edges::before_load(target_);
        void* value = moves_objects ? from_bytes<void*>(slot) : slot;
        const bool moved = deliver(sink, put, value, failure_);
        if (token != nullptr) [[unlikely]]
            race_edges::after_load(target_, token, moved);
        if (!moved) return false;
        if constexpr (moves_objects) spent_cell_ = value;
        if (is_plain()) target_.type->destroy(slot);
        target_.pop_slot();
        return true;
    }

    /// Such channels share the code for bytes.
    [[nodiscard]] bool is_plain() const noexcept {
        return Kind == element_kind::bytes && target_.kind == element_kind::plain;
    }

    void copy(void* to, const void* from) const noexcept {
        std::memcpy(to, from, Kind == element_kind::bytes ? target_.stride : sizeof(std::uint64_t));
    }

    void* move_into_cell(void* value) {
        void* cell = target_.spares.take(*target_.type);
        try {
            target_.type->move_construct(cell, value);
        } catch (...) {
            spare_cells::let_go(*target_.type, cell);
            throw;
        }
        return cell;
    }

    template <class UsersCode>
    [[gnu::always_inline]] bool while_busy(std::exception_ptr* failure, UsersCode code) noexcept {
        const preemption_hold hold(call_);
        target_.busy = true;
        unlock_for<Kind>(target_);
        call_.leave();
        bool succeeded = true;
        try {
            code();
        } catch (...) {
            *failure = std::current_exception();
            succeeded = false;
        }
        call_.enter(mobility::stays);
        lock_for<Kind>(call_, target_);
        target_.busy = false;
        return succeeded;
    }

    runtime_call& call_;
    channel& target_;
    std::exception_ptr* failure_;
    wake_cause cause_;
    wake_list woken_;
    void* spent_cell_ = nullptr;
};

/// Calls `body` with the channel's kind as a compile-time constant.
template <class Body>
[[gnu::always_inline]] inline auto with_kind(const channel& target, Body body) {
    using enum element_kind;
    if (target.kind == word) [[likely]]
        return body.template operator()<word>();
    return target.kind != object ? body.template operator()<bytes>()
                                 : body.template operator()<object>();
}

} // namespace gort::detail
