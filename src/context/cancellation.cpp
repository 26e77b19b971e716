#include "context/cancellation.hpp"

#include "chan/channel.hpp"
#include "chan/race_edges.hpp"
#include "sched/spawn.hpp"

#include <mutex>

namespace gort::detail {
namespace {

constexpr const char* foreign_context = "a context from outside the simulation";

/// The closer need not be the canceller, so it passes the canceller's past on to the receivers.
void close_after(const cancellation& origin, channel& done) noexcept {
    sanitizers::acquire(&origin);
    race_edges::before_closing(done);
    done.closed = true;
}

std::size_t processor_index() noexcept {
    const runtime_call call(mobility::stays);
    return call.held() != nullptr ? call.held()->index : 0;
}

} // namespace

cancellation::cancellation(context_node* its_parent, bool branch) noexcept
    : context_node(its_parent, this, branch ? 1 : 2, branch),
      above_(its_parent != nullptr ? its_parent->governor : nullptr),
      deadline_(above_ != nullptr ? above_->deadline_ : never) {}

cancellation::~cancellation() {
    if (channel* done = done_.load(relaxed)) release(done);
    delete hook_.load(relaxed);
    if (const std::unique_ptr<branch_set> branches{branches_.load(relaxed)}) {
        for (const std::atomic<cancellation*>& branch : *branches) delete branch.load(relaxed);
    }
}

cancellation* cancellation::make(const context& its_parent) {
    context_node* place = context_access::of(its_parent);
    if (place != nullptr && place == place->governor) place = &place->governor->place_for_child();
    return new cancellation(place, false);
}

cancellation& cancellation::place_for_child() {
    // The child of a node that is done is born done, though the walk may not have reached a branch.
    if (children_made_ < children_before_branching || is_done()) return *this;
    // Each acquire here pairs with the release that published the pointer.
    branch_set* branches = branches_.load(acquire);
    if (branches == nullptr) {
        auto made = std::make_unique<branch_set>();
        if (branches_.compare_exchange_strong(branches, made.get(), acquire_release)) {
            branches = made.release();
        }
    }
    std::atomic<cancellation*>& slot = (*branches)[processor_index() % branches->size()];
    cancellation* branch = slot.load(acquire);
    return branch != nullptr ? *branch : add_branch(slot);
}

cancellation& cancellation::add_branch(std::atomic<cancellation*>& slot) {
    auto* made = new cancellation(this, true);
    {
        const runtime_call call(mobility::stays);
        const std::lock_guard hold(lock_);
        if (!is_done() && slot.load(relaxed) == nullptr) {
            made->link();
            slot.store(made, release_order);
            return *made;
        }
    }
    made->drop_references(1);
    delete made;
    return *this;
}

void cancellation::start(runtime_call& call) noexcept {
    if (above_ == nullptr) return;
    if (call.observed()) check_border(call, above_->made_in_, foreign_context, site_);
    const std::lock_guard hold(above_->lock_);
    if (const cancellation* ended = above_->origin_.load(relaxed)) {
        origin_.store(ended, relaxed);
        settled_.store(true, relaxed);
        return;
    }
    link();
}

void cancellation::link() noexcept {
    if (above_->children_made_ < children_before_branching)
        above_->children_made_ = above_->children_made_ + 1;
    listed_at_ = &above_->first_child_;
    next_sibling_ = std::exchange(*listed_at_, this);
    if (next_sibling_ != nullptr) next_sibling_->listed_at_ = &next_sibling_;
}

void cancellation::start(runtime_call& call, scheduler& owner, nanos now, nanos due,
                         std::exception_ptr& cause, std::source_location site) noexcept {
    if (due >= deadline_) return start(call);
    deadline_ = due;
    cause_.swap(cause);
    timer_owner_ = &owner;
    site_ = site;
    if (call.observed()) sanitizers::release(this);
    start(call);
    if (due <= now) return;
    const std::lock_guard hold(lock_);
    if (!is_done()) owner.arm(call, *this, due);
}

const cancellation* cancellation::origin() const noexcept {
    // Acquire pairs with the release in mark().
    const cancellation* found = origin_.load(acquire);
    if (found != nullptr) sanitizers::acquire(found);
    return found;
}

std::error_code cancellation::err() const noexcept {
    const cancellation* ended = origin();
    return ended != nullptr ? make_error_code(ended->code_) : std::error_code();
}

std::exception_ptr cancellation::cause() const {
    const cancellation* ended = origin();
    if (ended == nullptr) return nullptr;
    if (ended->cause_) return ended->cause_;
    return std::make_exception_ptr(std::system_error(ended->code_));
}

void cancellation::enlist(runtime_call& call, wait_link& link, waiter& waiting) noexcept {
    if (call.observed()) check_border(call, made_in_, foreign_context);
    {
        const std::lock_guard hold(lock_);
        if (!is_done()) return detail::enlist(waiters_, link, waiting);
    }
    link.next = nullptr;
    if (!waiting.claim()) return;
    waiting.winner = &link;
    waiting.wake(call, {wake_reason::cancel});
}

void cancellation::delist(wait_link& link) noexcept {
    const std::lock_guard hold(lock_);
    detail::delist(waiters_, link);
}

void cancellation::cancel(errc code, std::exception_ptr cause) noexcept {
    // Acquire pairs with the release in advance(), so that the caller finds all below done.
    if (settled_.load(acquire)) return;
    cancellation* next = nullptr;
    {
        runtime_call call(mobility::stays);
        lock_.lock();
        if (!is_done()) begin_end(call, code, cause);
        next = advance(call);
    }
    // Each node on the path down to `at` is held by a reference.
    for (cancellation* at = this; next != nullptr || at != this;) {
        if (next != nullptr) {
            at = next;
        } else {
            std::exchange(at, at->above_)->drop_references(1);
        }
        runtime_call call(mobility::stays);
        at->lock_.lock();
        if (!at->is_done()) at->mark(*at->above_->origin_.load(relaxed));
        next = at->advance(call);
    }
}

void cancellation::cancel_unheld(std::exception_ptr cause) noexcept {
    // Acquire pairs with the release in advance().
    if (settled_.load(acquire)) return;
    add_reference();
    cancel(errc::cancelled, std::move(cause));
    drop_references(1);
}

void cancellation::begin_end(runtime_call& call, errc code, std::exception_ptr& cause) noexcept {
    code_ = code;
    if (code == errc::cancelled) cause_.swap(cause); // the caller destroys the deadline's
    if (call.observed()) sanitizers::release(this);
    call.note(code == errc::cancelled ? "cancels a context"
                                      : "ends a context whose deadline was set",
              code == errc::cancelled ? std::source_location() : site_);
    mark(*this);
}

void cancellation::mark(const cancellation& from) noexcept {
    if (timer_owner_ != nullptr) timer_entry::cancel();
    // Under the channel's lock, so that no one sees one of the two without the other.
    channel* done = done_.load(relaxed);
    if (done != nullptr) {
        done->lock.lock();
        close_after(from, *done);
    }
    // Release pairs with the acquire in origin().
    origin_.store(&from, release_order);
    if (done != nullptr) done->lock.unlock();
}

cancellation* cancellation::advance(runtime_call& call) noexcept {
    for (std::size_t budget = wake_batch; cancellation* child = first_child_; --budget) {
        if (budget != 0 && child->settle_if_plain()) continue;
        child->add_reference();
        lock_.unlock();
        return child;
    }
    wake_list released;
    const bool all_released = released.claim_from(waiters_, wait_outcome::done, wake_batch);
    channel* done = done_.load(relaxed);
    lock_.unlock();
    released.wake_all(call, {wake_reason::cancel});
    if (!all_released) return this;
    if (done != nullptr) {
        static_cast<void>(origin());
        done->lock.lock();
        if (!release_some_waiters(call, *done, {wake_reason::cancel})) return this;
    }

    if (hook_.load(relaxed) != nullptr) {
        call.leave();
        static_cast<void>(origin());
        hook()->cancelled();
        call.enter(mobility::stays);
    }
    leave_parent();
    // Release pairs with the acquire in cancel().
    settled_.store(true, release_order);
    return nullptr;
}

bool cancellation::settle_if_plain() noexcept {
    {
        const std::lock_guard hold(lock_);
        if (first_child_ != nullptr || has_waiters(waiters_) || done_.load(relaxed) != nullptr ||
            hook_.load(relaxed) != nullptr) {
            return false;
        }
        if (!is_done()) mark(*above_->origin_.load(relaxed));
    }
    unlink();
    // Release pairs with the acquire in cancel(). The node may be destroyed from here on.
    settled_.store(true, release_order);
    return true;
}

void cancellation::leave_parent() noexcept {
    if (above_ == nullptr) return;
    const std::lock_guard hold(above_->lock_);
    if (listed_at_ != nullptr) unlink();
}

void cancellation::unlink() noexcept {
    if (next_sibling_ != nullptr) next_sibling_->listed_at_ = listed_at_;
    *std::exchange(listed_at_, nullptr) = next_sibling_;
    if (is_branch) drop_references(1); // destroys nothing, since the walk holds the parent
}

channel_ref cancellation::done_channel() {
    // Acquire pairs with the release below.
    if (channel* known = done_.load(acquire)) return channel_ref::share(known);
    channel_ref made(make_channel(element_type_of<unit>, 0, site_));
    const runtime_call call(mobility::stays);
    const std::lock_guard hold(lock_);
    if (channel* known = done_.load(relaxed)) return channel_ref::share(known);
    if (const cancellation* ended = origin_.load(relaxed)) close_after(*ended, *made.get());
    made.get()->references.store(2, relaxed);
    done_.store(made.get(), release_order);
    return made;
}

cancel_hook* cancellation::hook() const noexcept {
    // Acquire pairs with the release in install_hook().
    cancel_hook* found = hook_.load(acquire);
    if (found != nullptr) sanitizers::acquire(found);
    return found;
}

cancel_hook& cancellation::install_hook(std::unique_ptr<cancel_hook> offered) noexcept {
    sanitizers::release(offered.get());
    {
        const runtime_call call(mobility::stays);
        const std::lock_guard hold(lock_);
        if (hook_.load(relaxed) == nullptr) hook_.store(offered.release(), release_order);
    }
    cancel_hook& kept = *hook();
    if (origin() != nullptr) kept.cancelled();
    return kept;
}

// mark() waits for the timer queue's lock, so the node has not settled and is alive.
bool cancellation::claim() noexcept {
    add_reference();
    return true;
}

// A walk is unbounded, frees memory and calls hooks, so it needs a goroutine.
void cancellation::fire(runtime_call& call) noexcept {
    launch_on_behalf<&cancellation::expire>(call, *timer_owner_, *this, site_);
}

void cancellation::expire() noexcept {
    sanitizers::acquire(this);
    cancel(errc::deadline_exceeded);
    drop_references(1);
}

} // namespace gort::detail
