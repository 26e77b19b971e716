#include "sched/rota.hpp"

#include "sched/scheduler.hpp"

#include <algorithm>
#include <mutex>

namespace gort::detail {
namespace {

/// Times the crowd: how long a queue stands still before the ceiling rises.
constexpr nanos patience_per_member = 2 * millisecond;
/// A slice, and the wait for a kernel tick.
constexpr nanos usual_turn = time_slice + (5 * millisecond);
constexpr int express_room = 24;

void give_turn(processor& subject, bool to_rota, nanos now) noexcept {
    if (subject.serves_rota == to_rota && now < subject.turn_ends) return;
    subject.serves_rota = to_rota;
    subject.turn_ends = now + time_slice;
}

} // namespace

void rota::join(worker& suspended) noexcept {
    const std::lock_guard hold(lock_);
    suspended.next_in_rota = nullptr;
    (empty() ? oldest_ : newest_->next_in_rota) = &suspended;
    newest_ = &suspended;
    size_ = size() + 1;
}

bool rota::withdraw(worker& suspended) noexcept {
    const std::lock_guard hold(lock_);
    worker* before = nullptr;
    for (worker* one = oldest_; one != nullptr; before = one, one = one->next_in_rota) {
        if (one != &suspended) continue;
        (before != nullptr ? before->next_in_rota : oldest_) = one->next_in_rota;
        if (newest_ == one) newest_ = before;
        size_ = size() - 1;
        return true;
    }
    return false;
}

bool rota::resume_oldest(processor& spare, nanos now) noexcept {
    std::unique_lock hold(lock_);
    if (empty()) return false;
    worker& chosen = *std::exchange(oldest_, oldest_->next_in_rota);
    size_ = size() - 1;
    hold.unlock();
    give_turn(spare, true, now);
    spare.rota_turns = spare.rota_turns + 1;
    chosen.grant(spare);
    return true;
}

bool rota::has_turn(const processor& subject, nanos now) noexcept {
    return subject.serves_rota == (now < subject.turn_ends);
}

void rota::give_turn_to_queues(processor& subject, nanos now) noexcept {
    give_turn(subject, false, now);
}

int rota::crowd(nanos now) const noexcept {
    const auto members = static_cast<int>(size());
    // A suspended holder needs a round of the rota to pass its lock on.
    const bool locks_move = now - lock_passed_at_ < (5 + (2 * members)) * time_slice;
    return members + (locks_move ? lock_waiters_.load(relaxed) : 0);
}

bool rota::admits_more(const processor& spare, nanos now) noexcept {
    const int members = crowd(now);
    const int slack = static_cast<int>(spare.owner.procs());
    int ceiling =
        std::max(least_ceiling + slack, std::min(ceiling_.load(relaxed), members + slack));
    // On a busy machine time passes while the members get nowhere, and more threads would not help.
    const nanos patience = members * patience_per_member;
    if (now - spare.last_housekeeping > patience &&
        (empty() || spare.rota_turns * usual_turn > patience)) {
        ceiling = std::max(ceiling, members);
    }
    ceiling_.store(ceiling, relaxed);
    return members <= ceiling;
}

bool rota::admits_express(nanos now) const noexcept {
    return empty() || crowd(now) < ceiling_.load(relaxed) + express_room;
}

} // namespace gort::detail
