#pragma once

#include "base/nanos.hpp"

#include <atomic>
#include <cstdint>

namespace gort::detail {

/// Blocks one thread until another signals it. A signal is remembered until a wait consumes it, and
/// the waiter may destroy the event as soon as it has.
class event {
public:
    void signal() noexcept {
        // Release pairs with the acquire in try_wait().
        if (state_.exchange(signalled, std::memory_order_release) == asleep) wake_sleeper();
    }

    /// False if the deadline came first.
    bool wait_until(nanos deadline) noexcept;
    void wait() noexcept { wait_until(never); }

    /// Consumes a signal, if there is one.
    bool try_wait() noexcept {
        return state_.exchange(clear, std::memory_order_acquire) == signalled;
    }

    /// A glance.
    [[nodiscard]] bool is_signalled() const noexcept {
        return state_.load(std::memory_order_relaxed) == signalled;
    }

    /// False if the deadline came first. Consumes nothing.
    [[nodiscard]] bool spin_until(nanos deadline) const noexcept;

private:
    static constexpr std::uint32_t clear = 0;
    static constexpr std::uint32_t asleep = 1;
    static constexpr std::uint32_t signalled = 2;

    void wake_sleeper() noexcept;

    std::atomic<std::uint32_t> state_{clear};
};

} // namespace gort::detail
