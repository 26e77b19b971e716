#pragma once

#include "sched/border.hpp"
#include "sched/timer_queue.hpp"

#include <gort/detail/wait_list.hpp>

#include <functional>
#include <memory>
#include <source_location>

namespace gort::detail {

class scheduler;

/// Starts a goroutine when it is due. While it is pending it holds a reference to itself, which
/// passes to that goroutine.
class callback_timer final : private timer_entry {
public:
    /// The handles that users hold share one reference.
    static std::shared_ptr<callback_timer> make(std::move_only_function<void()> callback,
                                                std::source_location site);

    /// Each returns whether the timer was pending.
    bool start(nanos delay) noexcept;
    bool stop() noexcept;

private:
    callback_timer(std::move_only_function<void()> callback, std::source_location site);
    ~callback_timer() override = default;

    bool claim() noexcept override { return true; }
    void fire(runtime_call& call) noexcept override;
    void discard() noexcept override { drop_reference(); }
    void run_callback();
    void drop_reference() noexcept;

    std::move_only_function<void()> callback_;
    std::source_location site_;
    scheduler& owner_;
    std::uint64_t made_in_ = current_run();
    std::atomic<std::size_t> references_{1};
    short_lock lock_; // serialises start() and stop()
};

} // namespace gort::detail
