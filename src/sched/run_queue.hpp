// A processor's queue of runnable goroutines.
//
// Only the owner pushes. The owner takes from either end, and thieves take the oldest half. Every
// taker commits with one compare-and-swap of `front_`, which holds the index of the oldest item and
// a tag. Taking the newest item changes the tag, so that a thief who read the old back must retry.
// An owner that is `alone`, with thieves shut out, commits with a plain store instead.
// Slots are atomic because a thief that is about to fail may read one that is being overwritten.
#pragma once

#include "base/atomics.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace gort::detail {

template <class Item, std::uint32_t Capacity>
class run_queue {
    static_assert(Capacity >= 2 && (Capacity & (Capacity - 1)) == 0);

public:
    /// Positions count all items that have ever passed, and wrap.
    struct extent {
        std::uint32_t oldest;
        std::uint32_t end;

        /// Negative for an instant while the owner loses a race for the newest item.
        [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(end - oldest); }
    };

    // Anyone may glance.

    [[nodiscard, gnu::always_inline]] extent glance() const {
        return {index_of(front_.load(relaxed)), back_.load(relaxed)};
    }
    [[nodiscard, gnu::always_inline]] bool empty() const { return glance().size() <= 0; }

    // The owner's side.

    /// False if the queue is full.
    [[nodiscard, gnu::always_inline]] bool push(Item* item) {
        const std::uint32_t back = back_.load(relaxed);
        // Acquire pairs with the release in take_oldest_half(): the thief has read the slot.
        if (back - index_of(front_.load(acquire)) == Capacity) return false;
        slot(back).store(item, relaxed);
        back_.store(back + 1, release_order);
        return true;
    }

    [[gnu::always_inline]] Item* pop_oldest(bool alone = false) {
        std::uint64_t front = front_.load(relaxed);
        while (index_of(front) != back_.load(relaxed)) {
            Item* item = slot(index_of(front)).load(relaxed);
            if (alone) front_.store(front + one_index, relaxed);
            if (alone || front_.compare_exchange_weak(front, front + one_index, relaxed, relaxed))
                return item;
        }
        return nullptr;
    }

    Item* pop_newest(bool alone = false) {
        const std::uint32_t back = back_.load(relaxed);
        std::uint64_t front = front_.load(relaxed);
        // The last item goes by the front, so that a front that stands still means an item that
        // waits.
        if (back - index_of(front) <= 1) return pop_oldest(alone);

        back_.store(back - 1, release_order);
        if (alone) return slot(back - 1).load(relaxed);
        do {
            // Release pairs with the acquire of front_ in take_oldest_half(): a thief that sees the
            // new tag sees the shorter queue.
            if (front_.compare_exchange_weak(front, with_next_tag(front), release_order, relaxed)) {
                return slot(back - 1).load(relaxed);
            }
        } while (index_of(front) != back);
        back_.store(back, release_order); // thieves took everything
        return nullptr;
    }

    /// Moves the older half of `victim` into this queue, which must be empty. `see` gets each item
    /// before anyone else can take it.
    template <class See>
    bool steal_from(run_queue& victim, See see) {
        const std::uint32_t back = back_.load(relaxed);
        // Acquire as in push().
        static_cast<void>(front_.load(acquire));
        const std::uint32_t count = victim.take_oldest_half(
            [&](std::uint32_t offset, Item* item) { slot(back + offset).store(item, relaxed); });
        for (std::uint32_t offset = 0; offset < count; ++offset)
            see(slot(back + offset).load(relaxed));
        back_.store(back + count, release_order);
        return count != 0;
    }

    /// For anyone. Calls `copy(offset, item)` for each item, perhaps again for the same offsets
    /// after losing a race. Only once this returns are the first so many items the caller's.
    template <class Copy>
    std::uint32_t take_oldest_half(Copy copy) {
        for (;;) {
            std::uint64_t front = front_.load(acquire);
            // Acquire pairs with the release in push(): the slots and the items are written.
            const std::int32_t size = extent{index_of(front), back_.load(acquire)}.size();
            if (size <= 0) return 0;
            const auto count = std::min(static_cast<std::uint32_t>(size + 1) / 2, Capacity / 2);
            for (std::uint32_t offset = 0; offset < count; ++offset) {
                copy(offset, slot(index_of(front) + offset).load(relaxed));
            }
            if (front_.compare_exchange_strong(front, front + (count * one_index), release_order,
                                               relaxed)) {
                return count;
            }
        }
    }

private:
    static constexpr std::uint64_t one_index = std::uint64_t{1} << 32;

    static std::uint32_t index_of(std::uint64_t front) {
        return static_cast<std::uint32_t>(front >> 32);
    }
    static std::uint64_t with_next_tag(std::uint64_t front) {
        return (front & ~(one_index - 1)) | static_cast<std::uint32_t>(front + 1);
    }
    atomic<Item*>& slot(std::uint32_t index) { return slots_[index % Capacity]; }

    atomic<std::uint64_t> front_{0};
    atomic<std::uint32_t> back_{0};
    std::array<atomic<Item*>, Capacity> slots_{};
};

} // namespace gort::detail
