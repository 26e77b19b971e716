// Unlocking is users' code and may itself park, so a wait has two steps: it queues a ticket, and
// makes its waiter only after the unlock. A ticket's own lock settles how the wait ends. A wait
// that finds itself notified never touches the condition variable again. One that has marked itself
// as leaving is inside a call and about to delist, which the destructor waits for.
#include <gort/condition_variable.hpp>

#include "base/report.hpp"
#include "sync/contention.hpp"
#include "sync/limited_wait.hpp"

#include <memory>
#include <mutex>

namespace gort {

using namespace detail;

namespace {

enum class progress : std::uint8_t { unlocking, waiting, notified, leaving };

struct ticket {
    ticket() noexcept {} // NOLINT(modernize-use-equals-default): leaves `waiting` unmade

    wait_link link;
    short_lock lock; // taken after the guard
    progress stage = progress::unlocking;
    union {
        waiter waiting; // from progress::waiting on
    };
};

/// Under the guard. Visits the tickets, oldest first and each under its lock, until `visit` returns
/// false. It may delist the one that it is given.
template <class Visit>
void for_each_ticket(wait_list& list, Visit visit) noexcept {
    wait_link* link = list.oldest.load(relaxed);
    if (link == nullptr) return;
    for (const wait_link* newest = link->previous;;) {
        wait_link* const next = link == newest ? nullptr : link->next;
        ticket& visited = *static_cast<ticket*>(link->value);
        const std::lock_guard hold(visited.lock);
        if (!visit(visited) || next == nullptr) return;
        link = next;
    }
}

[[gnu::noinline]] void notify(short_lock& guard, wait_list& list, bool all) noexcept {
    runtime_call call(mobility::stays);
    call.note(all ? "notifies all" : "notifies one");
    wake_list woken;
    {
        const std::lock_guard hold(guard);
        for_each_ticket(list, [&](ticket& chosen) {
            if (chosen.stage == progress::leaving) return true;
            delist(list, chosen.link);
            if (chosen.stage == progress::waiting && chosen.waiting.is_abandoned()) return true;
            // If its limit has won the waiter, it is awake already and will see the stage.
            if (chosen.stage == progress::waiting && chosen.waiting.claim()) {
                chosen.waiting.winner = &chosen.link;
                woken.add(chosen.link);
            }
            chosen.stage = progress::notified;
            return all;
        });
    }
    woken.wake_all(call, {wake_reason::lock});
}

} // namespace

condition_variable::~condition_variable() {
    const runtime_call call(mobility::stays);
    for (backoff waiting;; waiting.pause()) {
        bool in_use = false;
        const std::lock_guard hold(guard_);
        for_each_ticket(waiters_, [&](const ticket& queued) {
            in_use = queued.stage == progress::leaving;
            return !in_use;
        });
        if (!in_use) return;
    }
}

// The caller's lock orders a waiter's enlisting before these glances.
void condition_variable::notify_one() noexcept {
    if (has_waiters(waiters_) || undisturbed_worker() == nullptr) notify(guard_, waiters_, false);
}

void condition_variable::notify_all() noexcept {
    if (has_waiters(waiters_) || undisturbed_worker() == nullptr) notify(guard_, waiters_, true);
}

bool condition_variable::unlock_and_wait(void* lock, void (*unlock)(void*),
                                         const wait_limit& limit) noexcept {
    ticket own;
    {
        const runtime_call call(mobility::stays);
        const std::lock_guard hold(guard_);
        enlist(waiters_, own.link, own.waiting, &own);
    }
    try {
        unlock(lock);
    } catch (...) {
        fatal("wait on a condition_variable without holding the lock, at %s:%u",
              limit.site.file_name(), limit.site.line());
    }

    runtime_call call(mobility::may_move);
    std::unique_lock deciding(own.lock);
    if (own.stage == progress::unlocking && !has_expired(call, limit)) {
        std::construct_at(&own.waiting, call, wakers_of(limit), goroutine_state::condition,
                          limit.site);
        own.waiting.is_for(this);
        own.stage = progress::waiting;
        deciding.unlock();
        if (detail::wait_within(call, own.waiting, own.link, limit)) return true;
        deciding.lock();
    }
    if (own.stage == progress::notified) return true;
    own.stage = progress::leaving;
    deciding.unlock();
    const std::lock_guard hold(guard_);
    delist(waiters_, own.link);
    return false;
}

} // namespace gort
