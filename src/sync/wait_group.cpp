// The waiting bit is cleared under the lock by whoever brought the count to zero. A wait returns
// only when the whole state is zero, and the destructor passes through the lock, so a group
// outlives the last done() that still has to look at it.
#include <gort/wait_group.hpp>

#include "base/report.hpp"
#include "context/cancellable_wait.hpp"
#include "sched/spawn.hpp"
#include "sched/wait.hpp"

#include <mutex>
#include <stdexcept>

namespace gort {
namespace detail {
namespace {

constexpr std::int64_t waiting_bit = 1;
constexpr std::int64_t one_count = 2;
constexpr std::int64_t largest_count = std::int64_t{1} << 60;

} // namespace

struct wait_group_access {
    [[gnu::noinline]] static void release_waiters(runtime_call& call, wait_group& group) noexcept {
        wake_list released;
        {
            const std::lock_guard hold(group.lock_);
            std::int64_t at_zero = waiting_bit;
            // Release pairs with the acquires in wait(). It fails if the group was raised again.
            if (group.state_.compare_exchange_strong(at_zero, 0, acquire_release)) {
                released.claim_from(group.waiters_, wait_outcome::done);
            }
        }
        released.wake_all(call, {wake_reason::finish});
    }

    /// False, with nothing changed, if the count would be negative.
    [[gnu::always_inline]] static bool lower(runtime_call& call, wait_group& group,
                                             std::int64_t count) noexcept {
        if (call.observed()) [[unlikely]]
            sanitizers::release(&group);
        // Release pairs with the acquires in wait(); acquire passes others' work on to the waiters.
        const std::int64_t state =
            group.state_.fetch_sub(count * one_count, acquire_release) - (count * one_count);
        if (state > waiting_bit) [[likely]]
            return true;
        if (state == waiting_bit) release_waiters(call, group);
        if (state >= 0) return true;
        if (group.state_.fetch_add(count * one_count, relaxed) + (count * one_count) ==
            waiting_bit) {
            release_waiters(call, group);
        }
        return false;
    }

    /// False if the context ended the wait. The waiting bit then stays, which costs only time.
    static bool wait(wait_group& group, cancellable_wait limit, std::source_location site,
                     const void* caller) noexcept {
        if (group.state_.load(acquire) != 0) {
            runtime_call call(mobility::may_move);
            std::unique_lock hold(group.lock_);
            std::int64_t state = group.state_.load(acquire);
            while (state != 0 &&
                   !group.state_.compare_exchange_weak(state, state | waiting_bit, acquire)) {
            }
            if (state != 0) {
                if (call.observed() && (state & waiting_bit) == 0) note_first_waiter(group, caller);
                waiter waiting(call, limit.wakers_needed(), goroutine_state::wait_group, site);
                waiting.is_for(&group);
                wait_link link;
                enlist(group.waiters_, link, waiting);
                hold.unlock();
                if (!limit.wait(call, waiting)) {
                    hold.lock();
                    delist(group.waiters_, link);
                    return false;
                }
            }
        }
        sanitizers::acquire(&group);
        return true;
    }

    // Raising the count from zero races with a wait that blocks, which might as well not have.
    static void note_first_waiter(wait_group& group, const void* caller) noexcept {
        sanitizers::end_unchecked();
        sanitizers::pretend(sanitizers::access::write, &group.waiters_, caller);
        sanitizers::begin_unchecked();
    }

    static void raise(wait_group& group, std::int64_t count, const void* caller) noexcept {
        if (sanitizers::detects_races() && count != 0 && group.state_.load(relaxed) < one_count)
            [[unlikely]] {
            sanitizers::pretend(sanitizers::access::read, &group.waiters_, caller);
        }
        group.state_.fetch_add(count * one_count, relaxed);
    }
};

[[gnu::noinline]] void launch_goroutine(goroutine* record, wait_group& group) noexcept {
    record->on_end = [](runtime_call& call, void* counted_by) noexcept {
        if (!wait_group_access::lower(call, *static_cast<wait_group*>(counted_by), 1)) {
            fatal("negative wait_group count: done() was called for a goroutine that "
                  "wait_group::go() counts by itself");
        }
    };
    record->on_end_argument = &group;
    wait_group_access::raise(group, 1, __builtin_return_address(0));
    runtime_call call(mobility::stays);
    launch(call, *record, __builtin_return_address(0));
}

bool counts_caller(const wait_group* group) noexcept {
    const runtime_call call(mobility::stays);
    const goroutine* caller = call.current();
    return caller != nullptr && caller->on_end != nullptr && caller->on_end_argument == group;
}

} // namespace detail

wait_group::~wait_group() {
    wait(made_at_);
    const detail::runtime_call call(detail::mobility::stays);
    const std::lock_guard hold(lock_);
}

void wait_group::add(std::ptrdiff_t count) {
    using namespace detail;
    if (count > largest_count - (state_.load(relaxed) / one_count)) {
        throw std::overflow_error("gort: the wait_group count would overflow");
    }
    if (count >= 0) {
        wait_group_access::raise(*this, count, __builtin_return_address(0));
        return;
    }
    if (count >= -largest_count) {
        runtime_call call(mobility::stays);
        if (wait_group_access::lower(call, *this, -count)) return;
    }
    throw std::logic_error("gort: negative wait_group count: more done() than add()");
}

void wait_group::wait(std::source_location site) {
    detail::wait_group_access::wait(*this, {}, site, __builtin_return_address(0));
}

result<void> wait_group::wait(const context& limit, std::source_location site) {
    const detail::cancellable_wait cancellable(limit);
    if (detail::wait_group_access::wait(*this, cancellable, site, __builtin_return_address(0)))
        return {};
    return cancellable.failure();
}

} // namespace gort
