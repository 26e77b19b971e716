// A processor's pending timers: a four-way heap.
//
// Timers live on parked stacks, each on a page of its own, so the heap must not touch them as it
// sifts. It moves handles instead, and a dense table maps a handle to its timer. Cancelling clears
// that; the node stays until it reaches either end of the heap, or such nodes are the majority.
//
// Timers that come thick and fast are fired in bunches, since a thread's sleep and wake-up cost as
// much as dozens of them. One that is set for sooner than the next bunch brings that forward.
#pragma once

#include "base/nanos.hpp"
#include "base/published.hpp"

#include <gort/detail/wait_list.hpp>

#include <cstdint>

namespace gort::detail {

class runtime_call;
class timer_queue;

/// The scheduler's seam to all that waits for a time. Its owner serialises arming and cancelling.
class timer_entry {
public:
    timer_entry(const timer_entry&) = delete;
    timer_entry& operator=(const timer_entry&) = delete;

    /// True if the timer was pending. If not, claim() has returned, but fire() may be running.
    bool cancel() noexcept;

protected:
    timer_entry() = default;
    virtual ~timer_entry() = default;

private:
    friend timer_queue;
    static constexpr std::uint32_t not_pending = ~std::uint32_t{0};

    /// Under the queue's lock. If true, the entry must stay alive for fire(), which follows.
    virtual bool claim() noexcept = 0;
    /// With no lock held.
    virtual void fire(runtime_call& call) noexcept = 0;
    /// Outside the runtime, in place of both: the clock has stopped for good.
    virtual void discard() noexcept {}

    timer_queue* queue_ = nullptr;       // where it was last armed
    std::uint32_t handle_ = not_pending; // under that queue's lock
};

class timer_queue {
public:
    timer_queue() = default;
    timer_queue(const timer_queue&) = delete;
    timer_queue& operator=(const timer_queue&) = delete;
    ~timer_queue();

    /// When the next should be fired.
    [[nodiscard]] nanos earliest() const noexcept { return earliest_; }

    /// `entry` is not pending.
    void add(timer_entry& entry, nanos due) noexcept;

    /// The batch is small so that the goroutines that it wakes run while they are in the cache.
    static constexpr std::size_t largest_batch = 64;
    void fire_due(runtime_call& call, nanos now, std::size_t batch = largest_batch) noexcept;

    // For a driver.
    /// Fires one of those that share the earliest time, by the call's choice, if that is due.
    void fire_any_earliest(runtime_call& call, nanos now) noexcept;
    /// Each empties the queue; the first, outside the runtime, also lets entries free themselves.
    void discard_all() noexcept;
    void forget_all() noexcept;

    /// Returns the memory of a burst, if few timers are left.
    void trim() noexcept;

private:
    friend timer_entry;

    struct node {
        nanos due;
        std::uint32_t handle;
    };

    timer_entry* withdraw_last() noexcept;

    // Under the lock.
    [[nodiscard]] node* heap() const noexcept;
    [[nodiscard]] bool is_cancelled(node one) const noexcept {
        return entries_[one.handle] == nullptr;
    }
    /// Returns the handle, which names its entry until the next add().
    std::uint32_t remove_at(std::uint32_t position) noexcept;
    /// After removing or cancelling: leaves a pending timer at both ends, and publishes the time.
    void tidy() noexcept;
    void drop_cancelled() noexcept;
    void rise(node moving, std::uint32_t position) noexcept;
    void sink(node moving, std::uint32_t position) noexcept;
    void publish_earliest() noexcept;
    void resize(std::uint32_t capacity) noexcept;

    published<nanos> earliest_{never};
    short_lock lock_;
    std::uint32_t size_ = 0;
    std::uint32_t cancelled_ = 0;
    std::uint32_t capacity_ = 0;
    std::uint32_t handles_made_ = 0; // the nodes from size_ to here hold the free ones
    std::uint32_t bunch_ = 0;        // fired since none was due
    nanos next_bunch_ = 0;
    node* nodes_ = nullptr;
    timer_entry** entries_ = nullptr; // by handle
};

} // namespace gort::detail
