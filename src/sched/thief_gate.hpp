// Lets a processor's holder shut thieves out, and then take from its queues with plain stores.
//
// The holder closes the gate only while no thief is in, and opens it again itself, before it parts
// with the processor at the latest. If it stays in users' code meanwhile, the monitor forces the
// gate: it marks it, makes a heavy fence, and opens it once the holder is seen outside gort. As in
// tenure.hpp, a holder that comes back in after that has seen the mark.
#pragma once

#include "base/atomics.hpp"

#include <cstdint>

namespace gort::detail {

class thief_gate {
public:
    /// A glance.
    [[nodiscard]] bool is_open() const noexcept { return (state_.load(relaxed) & barred) == 0; }

    // The holder's side, inside gort.

    /// If true, no one else touches the queues until the caller leaves gort or opens the gate.
    [[nodiscard]] bool is_closed() const noexcept { return state_.load(relaxed) == closed; }

    void try_close() noexcept {
        std::uint32_t vacant = 0;
        // Acquire pairs with the release in leave(); release with the acquire in try_force().
        if (state_.load(relaxed) == 0)
            state_.compare_exchange_strong(vacant, closed, acquire_release, relaxed);
    }

    /// True if it was not open. Release pairs with the acquire in try_enter().
    bool open() noexcept {
        return !is_open() && (state_.fetch_and(~barred, release_order) & barred) != 0;
    }

    // A thief's side.

    [[nodiscard]] bool try_enter() noexcept {
        for (std::uint32_t seen = state_.load(relaxed); (seen & barred) == 0;) {
            if (state_.compare_exchange_weak(seen, seen + one_thief, acquire, relaxed)) return true;
        }
        return false;
    }
    void leave() noexcept { state_.fetch_sub(one_thief, release_order); }

    // The monitor's side.

    /// `fence` is a heavy one. `holder_is_outside` must find out who the holder is by itself, and
    /// acquire what that one did inside. If it says no, a later call goes on from there.
    template <class Fence, class Check>
    void try_force(Fence fence, Check holder_is_outside) noexcept {
        std::uint32_t seen = closed;
        if (!state_.compare_exchange_strong(seen, forcing, acquire, acquire) && seen != forcing)
            return;
        fence();
        seen = forcing;
        if (holder_is_outside()) state_.compare_exchange_strong(seen, 0, release_order, relaxed);
    }

private:
    static constexpr std::uint32_t closed = 1;
    static constexpr std::uint32_t forcing = 2;
    static constexpr std::uint32_t barred = closed | forcing;
    static constexpr std::uint32_t one_thief = 4;

    atomic<std::uint32_t> state_{0};
};

} // namespace gort::detail
