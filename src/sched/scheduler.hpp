// A scheduler: its processors, its threads, and the memory of its goroutines.
#pragma once

#include "base/nanos.hpp"
#include "base/published.hpp"
#include "sched/driver.hpp"
#include "sched/event_watch.hpp"
#include "sched/express.hpp"
#include "sched/global_queue.hpp"
#include "sched/goroutine.hpp"
#include "sched/idle_set.hpp"
#include "sched/janitor.hpp"
#include "sched/monitor.hpp"
#include "sched/proc_count.hpp"
#include "sched/processor.hpp"
#include "sched/rota.hpp"
#include "sched/runtime_call.hpp"
#include "stack/stack_pool.hpp"

#include <gort/procs.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>

namespace gort::detail {

/// How many goroutine ids a processor reserves at a time.
inline constexpr std::uint64_t ids_per_batch = 256;

class scheduler {
public:
    /// Runs on threads of its own, from start() on.
    scheduler();
    /// Has one processor and no thread; see driven_thread.
    explicit scheduler(driver& its_driver);
    scheduler(const scheduler&) = delete;
    scheduler& operator=(const scheduler&) = delete;
    /// Goroutines that remain are abandoned. Its threads must have stopped.
    ~scheduler();

    /// Before a later start(): takes the count from the settings again, unless a call has set it.
    /// Throws as start() does.
    void renew_procs();
    /// Throws std::system_error if a thread cannot be made, and std::invalid_argument for a
    /// malformed setting.
    void start();
    /// With no goroutine left: ends the threads and returns the memory. It can be started again.
    void stop() noexcept;

    /// Inside a call. Returns the earlier count.
    std::uint32_t set_procs(proc_setting setting) noexcept;
    /// Outside a call. Reads the default count again, if it applies and a second has passed.
    void follow_default_procs();

    /// For a driver: forgets what is queued, and makes ids and the order of picks start again.
    void begin_run() noexcept;

    [[nodiscard]] driver* driven_by() const noexcept { return driver_; }
    [[nodiscard]] nanos now() const noexcept {
        return driver_ != nullptr ? driver_->now() : real_now();
    }
    [[nodiscard]] std::uint32_t procs() const noexcept { return procs_; }
    /// Whether `one` should be shelved once it is free.
    [[nodiscard]] bool is_surplus(const processor& one) const noexcept {
        return one.is_express() || one.index > procs();
    }
    /// For whoever has `spare` to itself: takes it out of use, if it is surplus. Its goroutines go
    /// to the global queue; its timers stay, for others to fire.
    bool try_shelve(processor& spare) noexcept;
    /// Makes `one` idle, if it is shelved.
    bool try_reinstate(processor& one) noexcept;
    [[nodiscard]] bool all_idle() const noexcept { return idle.idle_count() == in_use_; }
    [[nodiscard]] processor& first_processor() const noexcept { return *processors_[1]; }
    [[nodiscard]] processor& express_processor() const noexcept { return *processors_[0]; }

    /// All that have ever been made.
    [[nodiscard]] std::span<processor* const> processors() const noexcept {
        // Acquire pairs with the release in add_processors().
        return {processors_.data(), processor_count_.load(std::memory_order_acquire)};
    }
    /// What every goroutine of this scheduler needs at a switch.
    [[nodiscard]] std::uint8_t common_needs() const noexcept { return common_needs_; }
    [[nodiscard]] bool observed() const noexcept {
        return (common_needs_ & (switch_needs::sanitizer | switch_needs::driver)) != 0;
    }

    /// For a caller that holds none of this scheduler's processors.
    void inject(goroutine& runnable) noexcept;

    /// After giving it work from a plain thread: starts it again, if it has been shut down.
    void revive() const noexcept;

    /// `entry` is not pending.
    void arm(runtime_call& call, timer_entry& entry, nanos due) noexcept;
    [[nodiscard]] nanos earliest_timer() const noexcept;

    /// The first of `count` unused goroutine ids.
    std::uint64_t reserve_ids(std::uint64_t count) noexcept {
        return next_id_.fetch_add(count, std::memory_order_relaxed);
    }

    /// For anyone. It never goes down.
    [[nodiscard]] std::uint64_t ids_used() const noexcept;

    [[nodiscard]] bool has_global_work() const noexcept {
        return !global_woken.empty() || !global_fresh.empty();
    }
    /// Work that is no one processor's: the global queue, and due timers.
    [[nodiscard]] bool has_common_work(nanos now) const noexcept {
        return has_global_work() || earliest_timer() <= now;
    }

    void flush_caches(processor& held) noexcept;
    /// Returns memory that has not been used since the last call; see slab_pool::trim().
    void trim(const std::function<void()>& meanwhile) noexcept;
    /// Also returns what was used lately.
    void trim_fully() noexcept;

    // For the idle set.
    [[nodiscard]] bool has_shareable_work() const noexcept;
    [[nodiscard]] bool has_event_source() const noexcept { return events.has_source(); }
    bool block(sleeper& one, nanos deadline, bool watching) noexcept;
    void unblock(sleeper& one, bool watching) noexcept;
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
    express_lane express{*this};
    alignas(cache_line) event_watch events;
    alignas(cache_line) rota suspended;
    /// Set by the monitor while timers are overdue on a processor that cannot fire them.
    published<bool> timers_neglected;

private:
    void add_processors(std::uint32_t ordinary) noexcept;

    void push_global(goroutine& runnable) noexcept;
    void reinstate(processor& shelved) noexcept;

    alignas(cache_line) short_lock resizing_; // the count, and which processors are shelved
    published<std::uint32_t> in_use_;
    published<proc_origin> procs_origin_{proc_origin::environment};
    std::atomic<nanos> default_read_at_{0};

    alignas(cache_line) std::atomic<std::uint64_t> next_id_{1};
    mutable std::atomic<std::int64_t> most_ids_seen_{0};

    // Seldom written.
    alignas(cache_line) driver* driver_ = nullptr;
    std::uint8_t common_needs_ = 0;
    published<std::uint32_t> procs_;
    std::atomic<std::uint32_t> processor_count_{0};
    std::array<processor*, max_procs + 1> processors_{};
};

} // namespace gort::detail
