// The one way to wait.
//
// The waiting side makes a waiter on its stack, enlists it with each object under that object's
// lock, unlocks, and waits. A waker claims it under one of those locks, and exactly one claim
// succeeds. That waker completes the operation for it, unlocks, and wakes it; from then on it
// touches neither the waiter nor the object, since both may be gone.
//
// Nothing above this file knows whether a waiter is a goroutine or a thread.
#pragma once

#include "base/event.hpp"
#include "sched/dispatch.hpp"

#include <gort/detail/wait_list.hpp>

#include <atomic>
#include <exception>
#include <memory>
#include <source_location>

namespace gort::detail {

/// Whether anything can claim a waiter other than the holder of its one object's lock.
enum class wakers : std::uint8_t { one, several };

class waiter {
public:
    /// With mobility::stays, a goroutine waits as its thread does.
    [[gnu::always_inline]] waiter(runtime_call& call, wakers count, goroutine_state reason,
                                  std::source_location site,
                                  mobility kind = mobility::may_move) noexcept
        : parked_(call.current()), contested_(count == wakers::several) {
        note_.object = nullptr;
        if (parked_ != nullptr && (kind == mobility::may_move || must_park(*parked_))) [[likely]] {
            parked_->wait_site = site;
            parked_->waiting = &note_;
            parked_->state = reason;
            if (call.observed() && must_park(*parked_)) [[unlikely]]
                parked_->owner->driven_by()->note_wait(*parked_, *this);
        } else {
            parked_ = nullptr;
            thread_reason_ = reason;
            std::construct_at(&thread_site_, site);
        }
    }
    waiter(const waiter&) = delete;
    waiter& operator=(const waiter&) = delete;
    ~waiter() = default;

    // The waiting side.

    /// Names what it waits on, for dumps.
    void is_for(const void* object) noexcept { note_.object = object; }

    [[gnu::always_inline]] void wait(runtime_call& call) noexcept {
        if (parked_ != nullptr) [[likely]] {
            park(call, *parked_);
        } else {
            block_thread(lent_call(call), never);
        }
    }

    /// If the deadline wins, `winner` stays null. If it is also enlisted, it needs wakers::several.
    void wait_until(runtime_call& call, nanos deadline) noexcept;

    // The waking side.

    [[nodiscard]] bool claim() noexcept {
        // Orders nothing: the object's lock and the wake-up do.
        return !contested_ || claimed_.exchange(1, std::memory_order_relaxed) == 0;
    }

    /// Starts to fetch what wake() will touch, and the frames that the wait will return through.
    [[gnu::always_inline]] void prepare_wake() const noexcept {
        __builtin_prefetch(parked_);
        prefetch_around(reinterpret_cast<const char*>(this) + (2 * cache_line));
    }

    [[gnu::always_inline]] void wake(runtime_call& call, wake_cause cause) noexcept {
        if (parked_ != nullptr) [[likely]] {
            make_runnable(call, *parked_, cause);
        } else {
            alarm_.signal();
        }
    }

    /// For a simulator: it will never run again, so no claim may succeed.
    void abandon() noexcept {
        abandoned_ = contested_ = true;
        claimed_.store(1, std::memory_order_relaxed);
    }
    [[nodiscard]] bool is_abandoned() const noexcept { return abandoned_; }

    // Written by the waker that won.
    wait_link* winner = nullptr;
    wait_outcome outcome = wait_outcome::done;
    /// Where an exception goes if moving the waiter's value throws; set by those who offer objects.
    std::exception_ptr* failure = nullptr;

private:
    static bool must_park(const goroutine& one) noexcept {
        return (one.needs_now() & switch_needs::driver) != 0;
    }
    void block_thread(runtime_call& call, nanos deadline) noexcept;
    bool await_alarm(nanos deadline) noexcept;

    goroutine* parked_; // null for a thread
    event alarm_;
    std::atomic<std::uint32_t> claimed_{0};
    bool contested_;
    bool abandoned_ = false;

    // For dumps. A goroutine's reason and site are in its record, and these two stay unset.
    goroutine_state thread_reason_;
    union {
        std::source_location thread_site_;
    };
    wait_note note_;
};

[[noreturn]] void wait_for_ever(goroutine_state reason, std::source_location site) noexcept;

// Lists, under their object's lock. `oldest` may also be glanced at without it.

inline bool has_waiters(const wait_list& list) noexcept {
    return list.oldest.load(std::memory_order_relaxed) != nullptr;
}

inline void enlist(wait_list& list, wait_link& link, waiter& owner, void* value = nullptr,
                   put_function put = nullptr) noexcept {
    link.owner = &owner;
    link.value = value;
    link.put = put;
    wait_link* oldest = list.oldest.load(std::memory_order_relaxed);
    if (oldest == nullptr) {
        link.next = link.previous = &link;
        list.oldest.store(&link, std::memory_order_relaxed);
    } else {
        link.next = oldest;
        link.previous = oldest->previous;
        oldest->previous = link.previous->next = &link;
    }
}

/// Does nothing if a waker has taken the link off already.
inline void delist(wait_list& list, wait_link& link) noexcept {
    if (link.next == nullptr) return;
    if (link.next == &link) {
        list.oldest.store(nullptr, std::memory_order_relaxed);
    } else {
        link.next->previous = link.previous;
        link.previous->next = link.next;
        if (list.oldest.load(std::memory_order_relaxed) == &link) {
            list.oldest.store(link.next, std::memory_order_relaxed);
        }
    }
    link.next = nullptr;
}

/// Claims the oldest waiter, and drops those that something else has won. Null if there is none.
[[gnu::always_inline]] inline wait_link* claim_oldest(wait_list& list) noexcept {
    while (wait_link* link = list.oldest.load(std::memory_order_relaxed)) {
        prefetch_around(link);
        delist(list, *link);
        if (link->owner->claim()) [[likely]] {
            link->owner->winner = link;
            return link;
        }
    }
    return nullptr;
}

/// Claimed waiters, to be woken in order once the lock is released.
class wake_list {
public:
    void add(wait_link& claimed) noexcept {
        claimed.previous = nullptr; // off its list, the field is free
        (first_ == nullptr ? first_ : last_->previous) = &claimed;
        last_ = &claimed;
    }

    /// Claims up to `most` waiters. False if that left some on the list.
    bool claim_from(wait_list& list, wait_outcome outcome,
                    std::size_t most = ~std::size_t{0}) noexcept {
        for (; most != 0; --most) {
            wait_link* link = claim_oldest(list);
            if (link == nullptr) return true;
            link->owner->outcome = outcome;
            add(*link);
        }
        return !has_waiters(list);
    }

    template <class Visit>
    void for_each(Visit visit) const {
        for (const wait_link* link = first_; link != nullptr; link = link->previous) visit(*link);
    }

    [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }

    [[gnu::always_inline]] void wake_all(runtime_call& call, wake_cause cause) noexcept {
        while (first_ != nullptr) std::exchange(first_, first_->previous)->owner->wake(call, cause);
    }

private:
    wait_link* first_ = nullptr;
    wait_link* last_ = nullptr;
};

} // namespace gort::detail
