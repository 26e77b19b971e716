#pragma once

#include "base/nanos.hpp"
#include "base/system.hpp"

#include <atomic>
#include <cstddef>

namespace gort::detail {

class runtime_call;

/// The scheduler's seam to events from outside the process: the network poller. It has no thread;
/// see event_watch for who calls it.
class event_source {
public:
    event_source(const event_source&) = delete;
    event_source& operator=(const event_source&) = delete;

    /// A glance. While this is false, no event matters to anyone.
    [[nodiscard]] bool is_in_use() const noexcept {
        return users_.count.load(std::memory_order_relaxed) != 0;
    }

    /// Wakes those who wait for a batch of pending events. True if more may be pending. Any number
    /// of threads may call it.
    virtual bool poll(runtime_call& call) noexcept = 0;

    /// Blocks one thread, perhaps not for as long as asked. True if events are pending; it consumes
    /// none.
    virtual bool sleep_until(nanos deadline) noexcept = 0;
    /// Ends the present sleep, or else the next.
    virtual void interrupt() noexcept = 0;

    /// Gives back its descriptors, once the scheduler's threads have stopped.
    virtual void stop() noexcept = 0;

protected:
    constexpr event_source() = default;
    ~event_source() = default;

    /// In a cache line of its own, since each opening and closing writes it.
    struct alignas(cache_line) {
        std::atomic<std::size_t> count{0};
    } users_;
};

} // namespace gort::detail
