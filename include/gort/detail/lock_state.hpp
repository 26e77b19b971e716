// The storage of mutex and once, which other types embed too. Only the library reads or writes it.
#pragma once

#include <gort/detail/wait_list.hpp>

#include <atomic>
#include <cstdint>

namespace gort::detail {

struct mutex_state {
    std::atomic<std::uint32_t> word{0};
    short_lock guard;
    wait_list waiters;
    std::atomic<std::uint32_t> last_collision{0}; // the clock's low bits
    bool waking = false;                          // a woken waiter has yet to try for the lock
    bool starving = false;                        // unlocking hands the lock to the oldest waiter
};

struct once_state {
    std::atomic<std::uint32_t> word{0};
    short_lock guard;
    wait_list waiters;
};

} // namespace gort::detail
