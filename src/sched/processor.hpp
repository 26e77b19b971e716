// A processor: the right to run goroutines, with the queues and caches that go with it.
//
// The order of its goroutines:
//   - One that was just woken runs next, while what it was sent is still in the cache. After
//     longest_streak of those in a row, or at the next housekeeping, it joins the woken queue.
//   - Woken goroutines, in arrival order, alternate with new ones.
//   - New ones run newest first, so that a tree of goroutines holds few stacks at once. The oldest
//     gets a turn once a millisecond.
#pragma once

#include "base/nanos.hpp"
#include "base/published.hpp"
#include "base/slab_pool.hpp"
#include "sched/goroutine.hpp"
#include "sched/run_queue.hpp"
#include "sched/thief_gate.hpp"
#include "sched/timer_queue.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace gort::detail {

struct worker;

/// Whether thieves may take from a processor. Goroutines that do little but pass messages run
/// fastest on one core, since moving a cache line costs more than several channel operations.
enum class sharing : std::uint8_t {
    judged, // a thief first watches whether the processor is that kind
    kept,   // it is; the processor wakes no one, and the monitor sees that nothing waits long
    open,   // something has waited: take it
};

/// Fewer nanoseconds than this for each call into gort means "does little but pass messages".
inline constexpr nanos chatter_threshold = 60;

struct alignas(cache_line) processor {
    static constexpr std::uint32_t queue_capacity = 1024;
    static constexpr std::uint32_t longest_streak = 3;
    using queue = run_queue<goroutine, queue_capacity>;

    processor(scheduler& its_owner, std::uint32_t its_index) : owner(its_owner), index(its_index) {}

    // Shared with thieves and the monitor.
    std::atomic<goroutine*> next{nullptr}; // only the holder makes it non-null
    std::atomic<worker*> holder{nullptr};  // attach() publishes a new worker's record through it
    published<std::uint64_t> picks;
    published<std::uint64_t> housekeeping_at; // in picks; others store zero to bring it forward
    published<sharing> share{sharing::judged};
    thief_gate gate;         // closed while it is kept
    published<int> core{-1}; // the holder's, when it last looked
    published<bool> flush_wanted;
    published<bool> shelved{true};            // out of use; changed under the scheduler's lock
    published<std::uint64_t> resumed_at_pick; // when it last went to a suspended goroutine

    // The holder's.
    bool fresh_turn = false;
    std::uint32_t streak = 0;
    scheduler& owner;
    const std::uint32_t index;
    std::uint32_t housekeeping_period = 1; // in picks
    std::uint64_t next_id = 0;
    std::uint64_t id_limit = 0;
    slab_cache<goroutine, 256> records;
    slab_cache<stack, 16> stacks; // of the default size
    published<nanos> last_housekeeping;
    nanos clock_seen = 0; // its last reading, which serves as the start of a wait
    delay_sampler sampler;
    nanos oldest_turn_at = 0;
    nanos turn_ends = 0; // of the rota, or of the queues
    bool serves_rota = false;
    published<int> rota_turns; // since the last housekeeping
    processor* next_idle = nullptr;

    // For metrics.
    alignas(cache_line) std::atomic<std::uint64_t> robberies{0}; // that it has suffered
    published<std::uint64_t> handovers;                          // the monitor's

    alignas(cache_line) timer_queue timers;
    alignas(cache_line) queue woken;
    alignas(cache_line) queue fresh;

    /// The ordinary ones are numbered from one.
    [[nodiscard]] bool is_express() const noexcept { return index == 0; }
    [[nodiscard]] bool is_kept() const noexcept {
        return (share == sharing::kept || !gate.is_open()) && holder != nullptr;
    }

    [[nodiscard, gnu::always_inline]] bool has_work() const noexcept {
        return next.load(std::memory_order_relaxed) != nullptr || !woken.empty() || !fresh.empty();
    }

    /// A glance.
    [[nodiscard]] std::size_t queue_length() const noexcept {
        const std::int32_t queued = woken.glance().size() + fresh.glance().size();
        return static_cast<std::size_t>(std::max(queued, 0)) +
               (next.load(relaxed) != nullptr ? 1 : 0);
    }

    void push_woken(goroutine& runnable) noexcept {
        if (!woken.push(&runnable)) [[unlikely]]
            overflow(woken, runnable);
    }
    void push_fresh(goroutine& runnable) noexcept {
        if (!fresh.push(&runnable)) [[unlikely]]
            overflow(fresh, runnable);
    }
    void push_next(goroutine& runnable) noexcept {
        // Release pairs with the acquire in take_next(), for a thief.
        if (next.load(std::memory_order_relaxed) == nullptr) {
            next.store(&runnable, std::memory_order_release);
        } else if (goroutine* displaced = replace_next(&runnable, gate.is_closed())) {
            push_woken(*displaced);
        }
    }

    /// For anyone; `alone` is for the holder, behind a closed gate.
    goroutine* take_next(bool alone = false) noexcept {
        return next.load(std::memory_order_relaxed) != nullptr ? replace_next(nullptr, alone)
                                                               : nullptr;
    }

    [[gnu::always_inline]] goroutine* pop() noexcept {
        const bool alone = gate.is_closed();
        if (goroutine* chosen = take_next(alone)) {
            if (++streak <= longest_streak || (woken.empty() && fresh.empty())) return chosen;
            push_woken(*chosen);
        }
        streak = 0;
        if (!fresh.empty() && (woken.empty() || (fresh_turn = !fresh_turn))) {
            if (goroutine* chosen = fresh.pop_newest(alone)) return chosen;
        }
        if (goroutine* chosen = woken.pop_oldest(alone)) return chosen;
        return fresh.empty() ? nullptr : fresh.pop_oldest(); // a thief emptied the woken queue
    }

    /// Moves half of a full queue to the global one, then pushes.
    void overflow(queue& full, goroutine& runnable) noexcept;

private:
    [[gnu::always_inline]] goroutine* replace_next(goroutine* later, bool alone) noexcept {
        if (!alone) return next.exchange(later, std::memory_order_acq_rel);
        goroutine* const earlier = next.load(std::memory_order_relaxed);
        next.store(later, std::memory_order_relaxed);
        return earlier;
    }
};

} // namespace gort::detail
