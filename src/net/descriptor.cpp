#include "net/descriptor.hpp"

#include "net/race_edges.hpp"

#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <mutex>

namespace gort::detail {

descriptor::descriptor(poller& events, int number) noexcept : events_(events), number_(number) {
    const runtime_call call(mobility::stays);
    slot_ = &events.slot_of(number);
    const std::lock_guard lock(slot_->lock);
    events.own(*slot_);
}

descriptor::descriptor(std::shared_ptr<memory_end> end) noexcept
    : events_(real_poller()), number_(-1), slot_(&end->slot), memory_(std::move(end)) {}

void descriptor::check_use(runtime_call& call, std::source_location site) const noexcept {
    check_border(call, made_in_,
                 memory_ ? "a connection from outside the simulation" : "a real socket", site);
}

bool descriptor::set_deadline(io_side side, nanos deadline) noexcept {
    runtime_call call(mobility::stays);
    if (call.observed()) {
        check_use(call);
        race_edges::before_interrupting(this);
    }
    wake_list woken;
    {
        const std::lock_guard lock(slot_->lock);
        if (closed_) return false;
        // Those who wait for a time that has been put off will find that out when it comes.
        if (deadline < std::exchange(sides_[side].deadline, deadline)) {
            woken.claim_from(slot_->waiters[side], wait_outcome::retry);
            woken.claim_from(sides_[side].queue, wait_outcome::retry);
        }
    }
    woken.wake_all(call, {wake_reason::other});
    return true;
}

bool descriptor::close(std::source_location site) noexcept {
    {
        runtime_call call(mobility::stays);
        if (call.observed()) race_edges::before_interrupting(this);
        std::unique_lock lock(slot_->lock);
        if (closed_) return false;
        closed_ = true;
        wake_list woken;
        if (memory_) {
            slot_->claim_waiters(woken);
        } else {
            events_.disown(*slot_, woken);
        }
        for (const io_side side : both_sides) {
            woken.claim_from(sides_[side].queue, wait_outcome::retry);
        }
        lock.unlock();
        woken.wake_all(call, {wake_reason::close, site});

        lock.lock();
        if (calls_ != 0) {
            waiter waiting(call, wakers::one, goroutine_state::network, site);
            wait_link link;
            enlist(closer_, link, waiting);
            lock.unlock();
            waiting.wait(call);
        }
    }
    race_edges::before_sending();
    // Linux releases the number even if this fails.
    memory_ ? memory_->shut(SHUT_RDWR) : system_call(SYS_close, number_);
    return true;
}

void descriptor::leave(wake_list& woken) noexcept {
    if (--calls_ == 0) woken.claim_from(closer_, wait_outcome::done);
}

descriptor::hold::hold(descriptor& subject) noexcept : subject_(&subject) {
    runtime_call call(mobility::stays);
    if (call.observed()) subject.check_use(call);
    const std::lock_guard lock(subject.slot_->lock);
    if (subject.closed_) {
        subject_ = nullptr;
    } else {
        ++subject.calls_;
    }
}

descriptor::hold::~hold() {
    if (subject_ == nullptr) return;
    runtime_call call(mobility::stays);
    wake_list woken;
    {
        const std::lock_guard lock(subject_->slot_->lock);
        subject_->leave(woken);
    }
    woken.wake_all(call, {wake_reason::network});
}

descriptor::turn::~turn() {
    if (!entered_) [[unlikely]]
        return;
    runtime_call call(mobility::stays);
    side_state& own = subject_.sides_[side_];
    subject_.slot_->lock.lock();
    if (!has_turn_ || has_waiters(own.queue) || subject_.closed_) [[unlikely]] {
        pass_on(lent_call(call));
        return;
    }
    own.drained = drained_;
    own.taken = false;
    --subject_.calls_;
    subject_.slot_->lock.unlock();
}

void descriptor::turn::pass_on(runtime_call& call) noexcept {
    wake_list woken;
    if (has_turn_) {
        side_state& own = subject_.sides_[side_];
        own.drained = drained_;
        wait_link* next = claim_oldest(own.queue);
        own.taken = next != nullptr;
        if (next != nullptr) woken.add(*next);
    }
    subject_.leave(woken);
    subject_.slot_->lock.unlock();
    woken.wake_all(call, {wake_reason::network});
}

void descriptor::turn::queue_for_turn(runtime_call& call) noexcept {
    if (wait_on(call, subject_.sides_[side_].queue, never)) begin(call);
}

void descriptor::turn::back_off() noexcept {
    pause_ = std::clamp(2 * pause_, 20 * microsecond, 100 * millisecond);
    retry_at_ = real_now() + pause_;
}

// `ready` is cleared before each system call, so an event that comes during one is not lost.
[[gnu::flatten]] result<void> descriptor::turn::prepare(bool blocked) noexcept {
    runtime_call call(mobility::may_move);
    if (call.observed()) [[unlikely]] {
        subject_.check_use(call, site_);
        if (!entered_) call.note(side_ == io_side::read ? "reads" : "writes", site_);
    }
    poll_slot& slot = *subject_.slot_;
    side_state& own = subject_.sides_[side_];
    const std::lock_guard lock(slot.lock);
    observed_ = call.observed();
    if (!entered_ && !subject_.closed_) [[likely]] {
        entered_ = true;
        ++subject_.calls_;
    }
    for (;;) {
        if (is_stopped(call)) [[unlikely]]
            return std::unexpected(reason_for_stop());
        if (!has_turn_) {
            if (std::exchange(own.taken, true)) [[unlikely]] {
                queue_for_turn(call);
                continue;
            }
            begin(call);
        }
        if (blocked && awaits_reply_) slot.replies_lag = true;
        const bool must_wait = blocked || (drained_ && may_skip_attempt(call));
        if (!must_wait || (retry_at_ == never ? slot.ready[side_] : retry_at_ <= call.now())) {
            slot.ready[side_] = drained_ = false;
            retry_at_ = never;
            return {};
        }
        if (const int error = await_event(call); error != 0) [[unlikely]]
            return std::unexpected(kernel_error(error));
    }
}

// A reply is seldom there as soon as the request has gone. With other goroutines to run meanwhile,
// its reader leaves the question to the poller.
void descriptor::turn::begin(const runtime_call& call) noexcept {
    const poll_slot& slot = *subject_.slot_;
    const processor* held = call.held();
    has_turn_ = true;
    awaits_reply_ = std::exchange(subject_.last_side_, side_) != side_ && side_ == io_side::read;
    drained_ = subject_.sides_[side_].drained ||
               (awaits_reply_ && slot.replies_lag && !slot.ready.read && held != nullptr &&
                held->has_work() && may_skip_attempt(call) &&
                subject_.events_.try_doubt(*held, subject_.number_, slot));
}

int descriptor::turn::await_event(runtime_call& call) noexcept {
    poll_slot& slot = *subject_.slot_;
    const bool watched = poller::is_watched(slot, side_) || subject_.memory_;
    int error = watched ? 0 : subject_.events_.watch(subject_.number_, slot, side_);
    if (error == 0) [[likely]]
        wait_on(call, slot.waiters[side_], retry_at_);
    if (error == poller::stopped) [[unlikely]] {
        slot.lock.unlock();
        error = subject_.events_.reopen();
        slot.lock.lock();
    }
    return error;
}

bool descriptor::turn::is_stopped(const runtime_call& call) const noexcept {
    const nanos deadline = subject_.sides_[side_].deadline;
    return subject_.closed_ || limit_.is_done() || (deadline != never && deadline <= call.now());
}

std::error_code descriptor::turn::reason_for_stop() const noexcept {
    if (!subject_.closed_ && limit_.is_done()) return limit_.failure().error();
    race_edges::after_being_interrupted(&subject_);
    return subject_.closed_ ? errc::closed : errc::deadline_exceeded;
}

// Skipping saves a read that would fail. But a read also stops short at a hang-up or at urgent
// data, and no further event follows; a thread pays too much for a wait that was not needed; and a
// deadline that is close could pass before anyone has polled for bytes that are there already.
bool descriptor::turn::may_skip_attempt(const runtime_call& call) const noexcept {
    constexpr nanos close_deadline = 100 * millisecond;
    const poll_slot& slot = *subject_.slot_;
    if (slot.irregular || !poller::is_watched(slot, side_) || call.current() == nullptr) {
        return false;
    }
    const nanos deadline = std::min(subject_.sides_[side_].deadline,
                                    governor_ != nullptr ? governor_->deadline() : never);
    return deadline == never || deadline - call.now() > close_deadline;
}

bool descriptor::turn::wait_on(runtime_call& call, wait_list& list, nanos until) noexcept {
    until = std::min(until, subject_.sides_[side_].deadline);
    waiter waiting(call, until != never ? wakers::several : limit_.wakers_needed(),
                   goroutine_state::network, site_);
    wait_link link;
    enlist(list, link, waiting);
    short_lock& lock = subject_.slot_->lock;
    lock.unlock();
    // is_stopped() will tell if the context ended it.
    static_cast<void>(until == never ? limit_.wait(call, waiting)
                                     : limit_.wait_until(call, waiting, until));
    lock.lock();
    delist(list, link);
    return waiting.winner == &link && waiting.outcome == wait_outcome::done;
}

} // namespace gort::detail
