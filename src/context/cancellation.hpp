// A context that can end, and the tree through which the end spreads.
//
// A node is first marked, which makes it done for good, and later settled: all below it are done,
// its waiters are released, and it is off its parent's list. Since a node stays listed until then,
// any number of cancellers can walk the same tree at once, each doing whatever is left, and none
// returns early or waits for another. The walk follows parent pointers, so it needs no stack.
//
// Whoever makes a node keeps a reference until it has settled, so a listed node is alive. Locks are
// taken in this order: a parent, its child, the child's channel or timer queue.
//
// A server's root gets children from every core. So a node that has had many hangs the next ones
// from branches: hidden children, one for each processor, with a lock and a count of their own.
#pragma once

#include "base/nanos.hpp"
#include "context/node.hpp"
#include "sched/border.hpp"
#include "sched/timer_queue.hpp"
#include "sched/wait.hpp"

#include <array>
#include <atomic>
#include <exception>
#include <memory>
#include <source_location>
#include <system_error>

namespace gort::detail {

class cancellation final : public context_node, private timer_entry {
public:
    /// With two references. Outside the runtime; follow it with start().
    static cancellation* make(const context& its_parent);

    /// Joins the tree.
    void start(runtime_call& call) noexcept;
    /// Also ends at `due`, with the cause that it takes from `cause`, unless an ancestor ends
    /// first.
    void start(runtime_call& call, scheduler& owner, nanos now, nanos due,
               std::exception_ptr& cause, std::source_location site) noexcept;

    // Anywhere, also inside the runtime.

    /// A glance, which tells the race detector nothing.
    [[nodiscard]] bool is_done() const noexcept {
        return origin_.load(std::memory_order_relaxed) != nullptr;
    }
    [[nodiscard]] std::error_code err() const noexcept;
    [[nodiscard]] nanos deadline() const noexcept { return deadline_; }

    // Inside the runtime, with no lock held.

    /// The end of the context will claim and wake `waiting`. If it has come, that happens here.
    void enlist(runtime_call& call, wait_link& link, waiter& waiting) noexcept;
    void delist(wait_link& link) noexcept;

    // Outside the runtime. The caller holds a reference.

    void cancel(errc code, std::exception_ptr cause = nullptr) noexcept;

    /// For a caller whose reference a released waiter may drop.
    void cancel_unheld(std::exception_ptr cause) noexcept;
    [[nodiscard]] std::exception_ptr cause() const;
    channel_ref done_channel();

    [[nodiscard]] cancel_hook* hook() const noexcept;
    /// Keeps `offered` unless there is a hook already. If the context is done, calls the hook.
    cancel_hook& install_hook(std::unique_ptr<cancel_hook> offered) noexcept;

    [[nodiscard]] bool can_inherit_end() const noexcept { return above_ != nullptr; }

private:
    static constexpr std::uint32_t children_before_branching = 256;
    using branch_set = std::array<std::atomic<cancellation*>, 32>;

    /// A branch has one reference, which it keeps while it is listed.
    cancellation(context_node* its_parent, bool branch) noexcept;
    ~cancellation() override;

    /// This node or one of its branches.
    cancellation& place_for_child();
    cancellation& add_branch(std::atomic<cancellation*>& slot);

    /// The node where the end began, or null. Seeing it comes after that cancellation.
    [[nodiscard]] const cancellation* origin() const noexcept;

    // Under the lock.
    void begin_end(runtime_call& call, errc code, std::exception_ptr& cause) noexcept;
    void mark(const cancellation& from) noexcept;

    /// One bounded step of a walk, which begins with the lock held. Returns a child to go down to,
    /// with a reference; this node, if there is more to do; or null once it has settled.
    cancellation* advance(runtime_call& call) noexcept;
    /// Under the lock of `above_`. False, with nothing done, unless marking is all that it needs.
    bool settle_if_plain() noexcept;
    void leave_parent() noexcept;
    void link() noexcept;
    void unlink() noexcept;

    bool claim() noexcept override;
    void fire(runtime_call& call) noexcept override;
    void expire() noexcept;

    cancellation* const above_;
    const std::uint64_t made_in_ = current_run();
    nanos deadline_;
    scheduler* timer_owner_ = nullptr;
    std::source_location site_;

    // Written under the lock; each of the atomics is set once.
    short_lock lock_;
    errc code_{};              // of an origin
    std::exception_ptr cause_; // of an origin; until then, that of the deadline
    std::atomic<const cancellation*> origin_{nullptr};
    std::atomic<channel*> done_{nullptr};
    std::atomic<cancel_hook*> hook_{nullptr};
    wait_list waiters_;
    cancellation* first_child_ = nullptr;
    published<std::uint32_t> children_made_;
    std::atomic<branch_set*> branches_{nullptr};

    // Under the lock of `above_`.
    cancellation* next_sibling_ = nullptr;
    cancellation** listed_at_ = nullptr;

    std::atomic<bool> settled_{false};
};

} // namespace gort::detail
