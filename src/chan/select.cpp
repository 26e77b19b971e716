// Select.
//
// It first glances at every case without locking, draws one of those that look ready, and attempts
// that one under its own lock. Only if none looks ready does it lock all the channels, in address
// order; that gives the one instant at which it may take the default, or enlist everywhere. If a
// case turns out ready then, it unlocks and starts again: someone else has made progress.
// A context needs no lock for that instant, since it never stops being done.
#include "chan/operation.hpp"
#include "context/cancellation.hpp"

#include <gort/select.hpp>

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>
#include <span>

namespace gort::detail {
namespace {

constexpr std::size_t no_case = ~std::size_t{0};

/// Null unless the case watches a context that can end.
cancellation* watched_by(const raw_case& one) noexcept {
    if (one.kind != case_kind::done || one.value == nullptr) return nullptr;
    return static_cast<context_node*>(one.value)->governor;
}

class selection {
public:
    selection(runtime_call& call, std::span<const raw_case> cases, case_scratch* scratch,
              case_order order, std::exception_ptr& failure) noexcept
        : call_(call), cases_(cases), scratch_(scratch), order_(order), failure_(failure) {}

    selected run(std::source_location site) noexcept {
        for (;;) {
            if (const std::uint32_t ready = survey<false>(); ready != 0) [[likely]] {
                const std::size_t index = scratch_[ready == 1 ? 0 : call_.choose(ready)].ready_case;
                if (const attempt result = try_case(cases_[index], site); settles(result))
                    [[likely]] {
                    return {index, result == attempt::closed ? transfer::closed : transfer::done};
                }
            } else if (const selected winner = wait(site); winner.index != no_case) {
                return winner;
            }
        }
    }

private:
    [[nodiscard]] auto lock_order() const noexcept {
        return std::span(scratch_, lock_count_) | std::views::transform(&case_scratch::lock_order);
    }

    static bool settles(attempt result) noexcept {
        return result != attempt::would_block && result != attempt::busy;
    }

    /// Counts the ready cases and lists them in the scratch space. In written order it stops at the
    /// first, and passes over the channels behind a busy one, since that may prove ready.
    template <bool Locked>
    [[gnu::always_inline]] std::uint32_t survey() noexcept {
        std::uint32_t ready = 0;
        considered_ = cases_.size();
        saw_busy_ = false;
        for (std::size_t index = 0; index < cases_.size(); ++index) {
            const raw_case& one = cases_[index];
            bool is_ready = false;
            if (one.target == nullptr) {
                const cancellation* watched = watched_by(one);
                is_ready = watched != nullptr ? watched->is_done() : !Locked && has_expired(one);
            } else if (one.target->busy && (Locked || stays_busy(*one.target))) [[unlikely]] {
                saw_busy_ = true;
                if (order_ == case_order::written) considered_ = std::min(considered_, index + 1);
            } else {
                is_ready = index < considered_ && can_proceed(one);
            }
            scratch_[ready].ready_case = static_cast<std::uint32_t>(index);
            ready += is_ready ? 1 : 0;
            if (order_ == case_order::written && is_ready) break;
        }
        return ready;
    }

    /// Most moves are over in a few nanoseconds.
    static bool stays_busy(const channel& target) noexcept {
        for (int spins = 0; spins < 64 && target.busy; ++spins) cpu_relax();
        return target.busy;
    }

    /// May be true for a waiter that something else has won; the attempt then removes it.
    [[nodiscard, gnu::always_inline]] bool can_proceed(const raw_case& one) const noexcept {
        const channel& target = *one.target;
        if (one.kind == case_kind::send) {
            return target.count != target.capacity || has_waiters(target.receivers) ||
                   target.closed;
        }
        return target.count != 0 || has_waiters(target.senders) || target.closed ||
               (target.is_fed && target.feed->ready(call_));
    }

    [[nodiscard]] bool has_expired(const raw_case& one) const noexcept {
        if (one.kind == case_kind::timeout && !started_) return one.time <= 0;
        const nanos deadline = deadline_of(one);
        return deadline != never && deadline <= call_.now();
    }

    [[nodiscard]] nanos deadline_of(const raw_case& one) const noexcept {
        if (one.kind == case_kind::deadline) return one.time;
        return one.kind == case_kind::timeout ? saturating_add(start_, one.time) : never;
    }

    [[gnu::always_inline]] attempt try_case(const raw_case& one,
                                            std::source_location site) noexcept {
        if (one.target == nullptr) {
            if (call_.observed()) note_seen(one);
            return attempt::done;
        }
        return with_kind(*one.target, [&]<element_kind Kind> __attribute__((always_inline)) {
            if (Kind == element_kind::word && try_passing_word(one)) return attempt::done;
            lock_for<Kind>(call_, *one.target);
            operation<Kind> step(call_, *one.target, &failure_, {wake_reason::select, site});
            const attempt result =
                one.kind == case_kind::send ? step.send(one.value) : step.recv(one.value, one.put);
            step.finish();
            return result;
        });
    }

    [[nodiscard, gnu::always_inline]] bool try_passing_word(const raw_case& one) const noexcept {
        const worker* self = call_.thread();
        if (one.target->capacity == 0 || self == nullptr || self->alerts.load(relaxed) != 0)
            return false;
        const bias_ticket ticket = self->ticket;
        if (!one.target->lock.try_pass(ticket)) return false;
        std::uint64_t word = 0;
        const bool sends = one.kind == case_kind::send;
        const bool done = sends ? try_push(*one.target, from_bytes<std::uint64_t>(one.value))
                                : try_pop(*one.target, word);
        ticket.end_passing();
        if (done && !sends) std::memcpy(one.value, &word, sizeof word);
        return done;
    }

    /// Tells the race detector.
    static void note_seen(const raw_case& one) noexcept {
        if (const cancellation* watched = watched_by(one)) static_cast<void>(watched->err());
    }

    /// Takes the default, or parks. The index is no_case if the select must start again.
    [[gnu::noinline]] selected wait(std::source_location site) noexcept {
        if (!prepared_) prepare();
        for (channel* target : lock_order()) target->lock.lock();
        const bool ready = survey<true>() != 0;
        if (ready || (otherwise_ != no_case && !saw_busy_)) {
            unlock_all();
            return {ready ? no_case : otherwise_, transfer::done};
        }

        waiter waiting(call_, wakers::several, goroutine_state::select, site,
                       otherwise_ == no_case ? mobility::may_move : mobility::stays);
        waiting.is_for(&cases_);
        waiting.failure = &failure_;
        for (std::size_t index = 0; index < considered_; ++index) enlist_case(index, waiting);
        unlock_all();
        std::size_t winner = no_case;
        if (watches_contexts_) {
            winner = wait_with_contexts(waiting);
        } else {
            waiting.wait_until(call_, deadline_);
        }

        for (std::size_t index = 0; index < considered_; ++index) {
            if (&scratch_[index].link == waiting.winner) {
                winner = index;
            } else {
                delist_case(index);
            }
        }
        if (winner == no_case) return {no_case, transfer::done};
        if (call_.observed() && cases_[winner].target != nullptr) {
            race_edges::after_waking(cases_[winner].target, *waiting.winner);
        }
        return {waiting.outcome == wait_outcome::retry ? no_case : winner,
                waiting.outcome == wait_outcome::closed ? transfer::closed : transfer::done};
    }

    /// Returns the case of the context that won, if one did.
    std::size_t wait_with_contexts(waiter& waiting) noexcept {
        for (std::size_t index = 0; index < cases_.size(); ++index) {
            if (cancellation* watched = watched_by(cases_[index])) {
                watched->enlist(call_, scratch_[index].link, waiting);
            }
        }
        waiting.wait_until(call_, deadline_);
        std::size_t winner = no_case;
        for (std::size_t index = 0; index < cases_.size(); ++index) {
            cancellation* watched = watched_by(cases_[index]);
            if (watched == nullptr) continue;
            if (&scratch_[index].link == waiting.winner) {
                winner = index;
                note_seen(cases_[index]);
            } else {
                watched->delist(scratch_[index].link);
            }
        }
        return winner;
    }

    /// Finds the order of locking, the default and the earliest deadline.
    void prepare() noexcept {
        prepared_ = true;
        for (std::size_t index = 0; index < cases_.size(); ++index) {
            const raw_case& one = cases_[index];
            if (one.target != nullptr) {

                scratch_[lock_count_++].lock_order = one.target;
            } else if (one.kind == case_kind::otherwise) {
                otherwise_ = index;
            } else if (one.kind == case_kind::done) {
                watches_contexts_ = true;
            } else {
                if (one.kind == case_kind::timeout && !std::exchange(started_, true)) {
                    start_ = call_.now();
                }
                deadline_ = std::min(deadline_, deadline_of(one));
            }
        }
        if (lock_count_ < 2) return;
        auto targets = lock_order();
        std::ranges::sort(targets, std::less{});
        lock_count_ -= std::ranges::unique(targets).size();
    }

    void unlock_all() const noexcept {
        for (channel* target : lock_order()) target->lock.unlock();
    }

    void enlist_case(std::size_t index, waiter& waiting) noexcept {
        const raw_case& one = cases_[index];
        if (one.target == nullptr) return;
        channel& target = *one.target;
        case_scratch& own = scratch_[index];
        own.queue = one.kind == case_kind::send ? &target.senders : &target.receivers;
        if (target.busy) own.queue = &target.stalled;
        enlist(*own.queue, own.link, waiting, one.value, one.put);
        if (target.is_fed) target.feed->receivers_changed(call_);
        if (call_.observed()) race_edges::before_parking(own.link);
    }

    void delist_case(std::size_t index) noexcept {
        channel* target = cases_[index].target;
        if (target == nullptr) return;
        const std::lock_guard hold(target->lock);
        delist(*scratch_[index].queue, scratch_[index].link);
        if (target->is_fed) target->feed->receivers_changed(call_);
        if (call_.observed()) race_edges::after_withdrawing(scratch_[index].link);
    }

    runtime_call& call_;
    std::span<const raw_case> cases_;
    case_scratch* scratch_;
    case_order order_;
    std::exception_ptr& failure_;

    // From the last survey.
    std::size_t considered_ = 0;
    bool saw_busy_ = false;

    // From prepare(). Timeouts count from `start_`, so that a select that need not wait reads no
    // clock.
    bool prepared_ = false;
    bool started_ = false;
    bool watches_contexts_ = false;
    nanos start_ = 0;
    nanos deadline_ = never;
    std::size_t lock_count_ = 0;
    std::size_t otherwise_ = no_case;
};

void observe_select(runtime_call& call, std::span<const raw_case> cases,
                    std::source_location site) noexcept {
    for (const raw_case& one : cases) {
        if (one.target != nullptr) observe_use(call, *one.target, nullptr, site);
    }
    call.note("selects", site);
}

} // namespace

selected select_among(const raw_case* cases, case_scratch* scratch, std::size_t count,
                      case_order order, patience mode, std::source_location site) {
    std::exception_ptr failure;
    selected winner{};
    {
        runtime_call call(mobility_of(mode));
        if (call.observed()) [[unlikely]]
            observe_select(call, {cases, count}, site);
        winner = selection(call, {cases, count}, scratch, order, failure).run(site);
    }
    if (failure) [[unlikely]]
        std::rethrow_exception(failure);
    return winner;
}

} // namespace gort::detail

void gort::select(std::source_location site) {
    detail::wait_for_ever(detail::goroutine_state::select, site);
}
