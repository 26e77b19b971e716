// Makes a wait end with a context.
//
//     cancellable_wait limit(ctx);
//     if (limit.is_done()) return limit.failure();
//     runtime_call call(mobility::may_move);
//     lock.lock();
//     ... return if there is no need to wait ...
//     waiter waiting(call, limit.wakers_needed(), reason, site);
//     wait_link link;
//     enlist(queue, link, waiting);
//     lock.unlock();
//     if (limit.wait(call, waiting)) return {};
//     lock.lock();
//     delist(queue, link); // a waker that failed to claim it may have dropped it already
//     ... undo whatever counted this waiter ...
//     lock.unlock();
//     return limit.failure();
//
// The context is one more waker that competes for the waiter's one claim. So either the object
// completed the operation or the context ended the wait, never both.
#pragma once

#include "context/cancellation.hpp"
#include "sched/wait.hpp"

#include <gort/context.hpp>

#include <expected>
#include <system_error>

namespace gort::detail {

class cancellable_wait {
public:
    /// Never cancelled, so that one function can serve both forms of a wait.
    cancellable_wait() noexcept = default;
    /// Borrows `limit`.
    explicit cancellable_wait(const context& limit) noexcept : governor_(governor_of(limit)) {}

    [[nodiscard]] bool is_done() const noexcept {
        return governor_ != nullptr && governor_->is_done();
    }

    /// Once the context is done. Also tells the race detector that the caller has seen that.
    [[nodiscard]] std::unexpected<std::error_code> failure() const noexcept {
        return std::unexpected(governor_->err());
    }

    [[nodiscard]] wakers wakers_needed() const noexcept {
        return governor_ != nullptr ? wakers::several : wakers::one;
    }

    /// In place of waiter::wait(), with no lock held. False if the context ended the wait.
    [[nodiscard, gnu::always_inline]] bool wait(runtime_call& call,
                                                waiter& waiting) const noexcept {
        if (governor_ != nullptr) return wait_until(call, waiting, never);
        waiting.wait(call);
        return true;
    }

    /// In place of waiter::wait_until(). True also if `deadline` won; `winner` is then null.
    [[nodiscard]] bool wait_until(runtime_call& call, waiter& waiting,
                                  nanos deadline) const noexcept {
        wait_link link;
        if (governor_ != nullptr) governor_->enlist(call, link, waiting);
        waiting.wait_until(call, deadline);
        if (waiting.winner == &link) return false;
        if (governor_ != nullptr) governor_->delist(link);
        return true;
    }

private:
    cancellation* governor_ = nullptr;
};

} // namespace gort::detail
