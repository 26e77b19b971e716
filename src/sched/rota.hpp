// The rota: goroutines that are suspended on their own threads until they have a processor again.
//
// While it has members, each processor serves it and the run queues in turns of one time slice.
// Every member keeps a thread, so preempting in favour of queued work, which may add one, stops at
// a ceiling. The ceiling rises only when a processor's queue has stood still, and ever more slowly:
// a batch of long jobs runs on few threads, and yet endless loops starve nothing.
#pragma once

#include "base/atomics.hpp"
#include "base/nanos.hpp"
#include "base/published.hpp"

#include <cstdint>

namespace gort::detail {

struct processor;
struct worker;

class rota {
public:
    [[nodiscard]] std::uint32_t size() const noexcept { return size_; }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }

    void join(worker& suspended) noexcept;
    /// False if it has been chosen already, and so is being granted a processor.
    bool withdraw(worker& suspended) noexcept;

    /// Grants `spare` to the member that has waited longest. False if there is none.
    bool resume_oldest(processor& spare, nanos now) noexcept;

    /// Threads that are blocked on locks count as members while such locks keep changing hands:
    /// more threads would only join the queue. Those that wait for long say nothing about new work.
    void add_lock_waiter() noexcept { lock_waiters_.fetch_add(1, relaxed); }
    void remove_lock_waiter() noexcept {
        lock_waiters_.fetch_sub(1, relaxed);
        lock_passed_at_ = real_now();
    }

    /// For its holder: whether `subject` should go to the rota now.
    [[nodiscard]] static bool has_turn(const processor& subject, nanos now) noexcept;
    static void give_turn_to_queues(processor& subject, nanos now) noexcept;

    /// Whether `spare` may go to queued work.
    bool admits_more(const processor& spare, nanos now) noexcept;
    /// Whether the express processor may run. It has some room above the ceiling.
    [[nodiscard]] bool admits_express(nanos now) const noexcept;

private:
    [[nodiscard]] int crowd(nanos now) const noexcept;

    static constexpr int least_ceiling = 40;

    published<std::uint32_t> size_;
    atomic<int> lock_waiters_{0};
    published<nanos> lock_passed_at_;
    atomic<int> ceiling_{least_ceiling};
    lock_type lock_;
    worker* oldest_ = nullptr;
    worker* newest_ = nullptr;
};

} // namespace gort::detail
