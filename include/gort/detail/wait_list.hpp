// The storage that waitable objects embed. Only the library reads or writes it.
#pragma once

#include <atomic>
#include <cstdint>

namespace gort::detail {

class waiter;
struct race_token;

/// Guards a few instructions of gort's own code. Contenders spin briefly, then sleep.
class short_lock {
public:
    [[nodiscard]] bool try_lock() noexcept {
        // Acquire pairs with the release in unlock().
        return held_.exchange(1, std::memory_order_acquire) == 0;
    }
    void lock() noexcept {
        if (!try_lock()) [[unlikely]]
            lock_contended();
    }
    /// One store: the next holder may destroy the lock while this thread is still returning.
    void unlock() noexcept { held_.store(0, std::memory_order_release); }

private:
    void lock_contended() noexcept;

    std::atomic<std::uint32_t> held_{0}; // a byte is measurably slower to exchange
};

/// Constructs the received value in `sink` by moving from `source`.
using put_function = void (*)(void* sink, void* source);

/// What the waker did for the waiter.
enum class wait_outcome : std::uint8_t { done, closed, retry, threw };

/// A waiter's place in one queue. It lives on the waiting side's stack, and is filled in when it is
/// enlisted.
struct wait_link {
    wait_link* next; // null once off the queue
    wait_link* previous;
    waiter* owner;
    void* value;
    put_function put;
    race_token* token; // only on a channel, while a sanitizer or a driver observes
};

/// Waiters, oldest first, as a ring. Guarded by its object's short_lock.
struct wait_list {
    std::atomic<wait_link*> oldest{nullptr};
};

} // namespace gort::detail
