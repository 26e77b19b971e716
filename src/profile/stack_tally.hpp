// Sums of samples by stack. Adding takes no lock and calls nothing, so a signal handler may do it.
#pragma once

#include "base/nanos.hpp"
#include "debug/scratch.hpp"
#include "sched/goroutine.hpp"
#include "stack/call_trace.hpp"

#include <atomic>
#include <cstdint>
#include <functional>

namespace gort::detail {

struct tally_sum {
    std::int64_t count = 0;
    nanos time = 0;

    /// Either saturates.
    void add(const tally_sum& more) noexcept {
        count = saturating_add(count, more.count);
        time = saturating_add(time, more.time);
    }
};

class stack_tally {
public:
    /// Throws std::bad_alloc.
    stack_tally();

    void add(const call_trace& trace, goroutine_state state, tally_sum amount) noexcept;

    /// Once all adding is over. A stack may come more than once. What found no room comes with an
    /// empty trace.
    void
    for_each(const std::function<void(const call_trace&, goroutine_state, tally_sum)>& visit) const;

private:
    /// Its addresses follow it. Only the sum changes once it is in a bucket.
    struct entry {
        entry* next;
        tally_sum sum;
        std::uint32_t depth;
        bool truncated;
        goroutine_state state;

        [[nodiscard]] std::span<std::uintptr_t> calls() noexcept {
            return {reinterpret_cast<std::uintptr_t*>(this + 1), depth};
        }
    };

    [[nodiscard]] tally_sum& sum_of(const call_trace& trace, goroutine_state state) noexcept;

    scratch_pages buckets_;
    scratch_pages entries_;
    std::atomic<std::size_t> used_{0}; // bytes of entries_
    tally_sum unplaced_;
};

/// Where samplers find the tally of a running profile, which outlasts their visits.
class tally_gate {
public:
    class visit {
    public:
        explicit visit(tally_gate& gate) noexcept : gate_(gate) {
            // Sequentially consistent, as in close(): one side sees the other's write.
            ++gate.visitors_;
            tally = gate.tally_;
        }
        visit(const visit&) = delete;
        visit& operator=(const visit&) = delete;
        ~visit() { --gate_.visitors_; }

        stack_tally* tally; // null if the gate is closed

    private:
        tally_gate& gate_;
    };

    void open(stack_tally& tally) noexcept { tally_ = &tally; }
    /// Waits for the visitors.
    void close() noexcept;

private:
    std::atomic<stack_tally*> tally_{nullptr};
    std::atomic<std::uint32_t> visitors_{0};
};

} // namespace gort::detail
