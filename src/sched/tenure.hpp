// How the monitor takes a processor from a thread that is outside gort, at no cost to the thread.
//
// A thread uses its processor only inside gort. On the way in it stores `crossings`, then loads
// `alerts`. The monitor stores `alerts`, then loads `crossings`. Its heavy fence stands for both
// sides' fences, so at least one sees the other; if both do, an atomic update of `alerts` decides.
#pragma once

#include "base/atomics.hpp"

#include <cstdint>

namespace gort::detail {

/// Reasons to leave the fast path on entering gort.
struct attention {
    /// A sanitizer or a driver is watching.
    static constexpr std::uint32_t observed = 1;
    /// The monitor is about to take the processor, unless the thread objects.
    static constexpr std::uint32_t recalled = 2;
    /// The thread has no processor.
    static constexpr std::uint32_t lost = 4;
    /// The goroutine has computed for long enough.
    static constexpr std::uint32_t preempted = 8;
    /// It lost the processor while blocked on a lock, and the rota counts it.
    static constexpr std::uint32_t awaits_lock = 16;
    /// The kernel refuses heavy fences, so the thread makes its own.
    static constexpr std::uint32_t self_fenced = 32;
    /// This is the child of a fork.
    static constexpr std::uint32_t forked = 64;
    /// Only for fast paths that would leave out an event of the trace; others ignore it.
    static constexpr std::uint32_t traced = 128;
};

struct tenure {
    atomic<std::uint32_t> crossings{1}; // into and out of gort: odd while inside
    atomic<std::uint32_t> alerts{0};    // of `attention`

    [[nodiscard]] bool is_inside() const noexcept {
        // Acquire pairs with the release in cross(): what the thread did to its processor is done.
        return crossings.load(acquire) % 2 != 0;
    }

    // The thread's side.

    [[nodiscard]] bool is_undisturbed() const noexcept {
        return (alerts.load(relaxed) & ~attention::traced) == 0;
    }

    void cross() noexcept {
        light_fence();
        crossings.store(crossings.load(relaxed) + 1, release_order);
        light_fence();
    }

    /// An empty call. By counting calls the scheduler sees a goroutine that does little but lock,
    /// and then leaves its rivals on the same core.
    void note_brief_call() noexcept {
        cross();
        cross();
    }

    /// After crossing in and finding any alert. Unless the result says `lost`, the processor is the
    /// thread's until it crosses out.
    std::uint32_t heed_alerts() noexcept {
        if ((alerts.load(relaxed) & attention::self_fenced) != 0) full_fence();
        const std::uint32_t seen = alerts.load(relaxed);
        return (seen & attention::recalled) == 0 ? seen
                                                 : alerts.fetch_and(~attention::recalled, relaxed);
    }

    // The monitor's side.

    /// Whether it is outside at some moment within a few microseconds, however briefly.
    [[nodiscard]] bool is_soon_outside(unsigned looks = 4096) const noexcept {
        const std::uint32_t first = crossings.load(acquire); // as in is_inside()
        for (; first % 2 != 0 && crossings.load(acquire) == first; --looks) {
            if (looks == 0) return false;
        }
        return true;
    }

    /// True if the processor is now the caller's; the thread will find `lost` and `marks`.
    /// `still_holds` says whether it has the processor that the caller means.
    template <class Check>
    bool try_take(std::uint32_t marks, Check still_holds) noexcept {
        std::uint32_t seen = alerts.fetch_or(attention::recalled, relaxed) | attention::recalled;
        full_fence();
        if ((seen & attention::self_fenced) == 0 && !heavy_fence()) {
            // An entry that missed this is long visible by the monitor's next tick.
            alerts.fetch_or(attention::self_fenced, relaxed);
        } else if (!is_inside() && still_holds() &&
                   alerts.compare_exchange_strong(
                       seen, (seen & ~attention::recalled) | attention::lost | marks, relaxed,
                       relaxed)) {
            return true;
        }
        alerts.fetch_and(~attention::recalled, relaxed);
        return false;
    }
};

} // namespace gort::detail
