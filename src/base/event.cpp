#include "base/event.hpp"

#include "base/report.hpp"
#include "base/system.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

namespace gort::detail {

// The event may be gone by now. The kernel only hashes the address, and whoever waits there next
// must allow for spurious wake-ups anyway.
void event::wake_sleeper() noexcept {
    system_call(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
}

bool event::wait_until(nanos deadline) noexcept {
    std::uint32_t seen = clear;
    if (state_.compare_exchange_strong(seen, asleep, std::memory_order_relaxed)) {
        const timespec limit = to_timespec(deadline < 0 ? 0 : deadline);
        while (state_.load(std::memory_order_relaxed) == asleep) {
            const long error =
                -system_call(SYS_futex, &state_, FUTEX_WAIT_BITSET_PRIVATE, asleep,
                             deadline == never ? nullptr : &limit, nullptr, FUTEX_BITSET_MATCH_ANY);
            if (error == ETIMEDOUT) break;
            if (error != 0 && error != EAGAIN && error != EINTR) {
                fatal_refusal("futex", static_cast<int>(error));
            }
        }
    }
    return try_wait();
}

bool event::spin_until(nanos deadline) const noexcept {
    while (state_.load(std::memory_order_relaxed) != signalled) {
        if (real_now() >= deadline) return false;
        cpu_relax();
    }
    return true;
}

} // namespace gort::detail
