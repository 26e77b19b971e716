// A scheduler: its processors, its threads, and the memory of its goroutines.
#pragma once

#include "base/nanos.hpp"
#include "base/published.hpp"
#include "sched/driver.hpp"
#include "sched/global_queue.hpp"
#include "sched/goroutine.hpp"
#include "sched/idle_set.hpp"
#include "sched/janitor.hpp"
#include "sched/monitor.hpp"
#include "sched/processor.hpp"
#include "sched/runtime_call.hpp"
#include "stack/stack_pool.hpp"

#include <gort/procs.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>

namespace gort::detail {

class scheduler {
public:
    /// Runs on threads of its own, from start() on.
    scheduler();
    /// Has one processor and no thread; see drive().
    explicit scheduler(driver& its_driver);
    scheduler(const scheduler&) = delete;
    scheduler& operator=(const scheduler&) = delete;
    /// Goroutines that remain are abandoned. Its threads must have stopped.
    ~scheduler();

    /// Throws std::system_error if a thread cannot be made.
    void start(std::uint32_t procs);

    /// On a plain thread: runs `main` and the goroutines that it starts, in the order and by the
    /// clock of the driver, until nothing can run.
    void drive(const std::function<void()>& main);

    [[nodiscard]] driver* driven_by() const noexcept { return driver_; }
    [[nodiscard]] nanos now() const noexcept {
        return driver_ != nullptr ? driver_->now() : real_now();
    }
    [[nodiscard]] std::uint32_t procs() const noexcept { return procs_; }
    /// All that have ever been made.
    [[nodiscard]] std::span<processor* const> processors() const noexcept {
        // Acquire pairs with the release in add_processor().
        return {processors_.data(), processor_count_.load(std::memory_order_acquire)};
    }
    /// What every goroutine of this scheduler needs at a switch.
    [[nodiscard]] std::uint8_t common_needs() const noexcept { return common_needs_; }
    [[nodiscard]] bool observed() const noexcept {
        return (common_needs_ & (switch_needs::sanitizer | switch_needs::driver)) != 0;
    }

    /// For a caller that holds none of this scheduler's processors.
    void inject(goroutine& runnable) noexcept;

    /// `entry` is not pending.
    void arm(runtime_call& call, timer_entry& entry, nanos due) noexcept;
    [[nodiscard]] nanos earliest_timer() const noexcept;

    /// The first of `count` unused goroutine ids.
    std::uint64_t reserve_ids(std::uint64_t count) noexcept {
        return next_id_.fetch_add(count, std::memory_order_relaxed);
    }

    void flush_caches(processor& held) noexcept;

    // For the idle set.
    [[nodiscard]] bool has_shareable_work() const noexcept;
    static void block(sleeper& one, nanos deadline, bool watching) noexcept;
    static void unblock(sleeper& one, bool watching) noexcept;
    void request_thread() noexcept { chores.request_thread(); }
    [[nodiscard]] nanos retirement_time() const noexcept;
    bool try_retire() noexcept { return chores.try_retire(); }

    alignas(cache_line) idle_set<scheduler, processor> idle{*this};
    global_queue global_woken;
    global_queue global_fresh;
    alignas(cache_line) goroutine_pool records;
    alignas(cache_line) std::array<stack_pool, size_class_count> stacks;
    alignas(cache_line) monitor watchman{*this};
    janitor chores{*this};

private:
    processor& add_processor() noexcept;

    alignas(cache_line) std::atomic<std::uint64_t> next_id_{1};

    // Seldom written.
    alignas(cache_line) driver* driver_ = nullptr;
    std::uint8_t common_needs_ = 0;
    published<std::uint32_t> procs_;
    std::atomic<std::uint32_t> processor_count_{0};
    std::array<processor*, max_procs> processors_{};
};

} // namespace gort::detail
