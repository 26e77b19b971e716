// The epoll poller.
//
// Each descriptor number has a slot, which is never freed, so an event holds no pointer to a
// socket. An event only tells waiters to look again; the system call that follows has the last
// word.
//
// One of gort's sockets is registered, edge-triggered, when someone first waits on it, and never
// removed: closing does that, and an event that is late, or that a duplicate of the descriptor kept
// alive, carries a past generation. Any other descriptor is armed level-triggered and one-shot for
// each wait, since its owner need not drain it and closes it without a word.
#pragma once

#include "base/system.hpp"
#include "net/doubts.hpp"
#include "sched/event_source.hpp"
#include "sched/wait.hpp"

#include <gort/net/readiness.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>

namespace gort::detail {

template <class T>
struct per_side {
    T& operator[](io_side side) noexcept { return side == io_side::read ? read : write; }

    T read{};
    T write{};
};

inline constexpr std::array both_sides{io_side::read, io_side::write};

/// All zero at first. Its lock guards the rest.
struct alignas(cache_line) poll_slot {
    short_lock lock;
    std::uint32_t generation;
    std::uint32_t interest; // what an owned descriptor is registered for
    bool owned;
    bool irregular;       // a hang-up, an error or urgent data has been seen
    bool replies_lag;     // the last read that followed a write found nothing at first
    per_side<bool> ready; // an event has come since the owner cleared this
    per_side<wait_list> waiters;

    /// With wait_outcome::retry.
    void claim_waiters(wake_list& woken) noexcept {
        for (const io_side side : both_sides) woken.claim_from(waiters[side], wait_outcome::retry);
    }
};

class poller final : public event_source {
public:
    constexpr poller() = default;
    ~poller() = default;

    /// Outside the runtime: starts the scheduler, which may throw, and opens the poller. Returns an
    /// error number, or zero.
    int start();

    // The rest is for use inside the runtime, after a start().

    /// What a watch returns after gort::shutdown(). Release the slot's lock, and call reopen().
    static constexpr int stopped = ESHUTDOWN;
    [[gnu::cold, gnu::noinline]] int reopen() noexcept;

    poll_slot& slot_of(int number) noexcept;

    /// Counts a socket, or a wait on another descriptor.
    void count_user(int change) noexcept {
        users_.count.fetch_add(static_cast<std::size_t>(change), relaxed);
    }

    // Under the slot's lock. Those that return an int return an error number, or zero.

    /// For a socket that has just been opened, and one that is about to be closed.
    void own(poll_slot& slot) noexcept;
    void disown(poll_slot& slot, wake_list& woken) noexcept;

    /// Sees that a descriptor reports `side` once, even if it is ready already, and an owned one
    /// each change from then on.
    int watch(int number, poll_slot& slot, io_side side) noexcept;

    /// Sees that an event comes even for bytes that are there already, unless it returns false.
    [[nodiscard]] bool try_doubt(const processor& held, int number, const poll_slot& slot) noexcept;

    [[nodiscard]] static bool is_watched(const poll_slot& slot, io_side side) noexcept;

private:
    static constexpr std::size_t chunk_size = 4096;
    static constexpr std::size_t chunk_count =
        (std::size_t{std::numeric_limits<int>::max()} / chunk_size) + 1;

    bool poll(runtime_call& call) noexcept override;
    bool sleep_until(nanos deadline) noexcept override;
    void interrupt() noexcept override;
    void stop() noexcept override;

    [[nodiscard]] bool is_open() const noexcept {
        return is_open_.load(acquire); // pairs with the release in open()
    }
    int open(scheduler& owner) noexcept;
    void deliver(runtime_call& call, std::span<const epoll_event> arrived, bool doubted) noexcept;
    bool await_events(nanos deadline) noexcept;
    [[gnu::noinline]] int control(int number, const poll_slot& slot, std::uint32_t events,
                                  bool known) noexcept;
    poll_slot* add_chunk(std::size_t index) noexcept;

    std::atomic<bool> reported_limit_{false}; // whose error speaks of a full device

    // Written under the lock.
    short_lock lock_;
    std::atomic<bool> is_open_{false};
    int epoll_ = -1;
    int bell_ = -1; // an eventfd, kept out of the epoll set so that no poll sees it
    std::atomic<poll_slot*>* chunks_ = nullptr;
    std::size_t chunks_used_ = 0;

    doubts doubts_;
};

/// Serves the real scheduler. Like that, it is never destroyed while it may be in use.
poller& real_poller() noexcept;

} // namespace gort::detail
