// Runs a scheduler of its own on the calling thread, one goroutine at a time.
//
// A failed run's goroutines are abandoned: their waiters can no longer be claimed, so that whatever
// lists them drops them, and their stacks stay mapped for good, since anything may point into them.
// Timers may outlive a run too, so a simulator is never destroyed; it is used again.
#pragma once

#include "sched/driver.hpp"
#include "sched/scheduler.hpp"
#include "sim/report.hpp"
#include "sim/schedule.hpp"

#include <gort/simulate.hpp>

#include <functional>
#include <optional>

namespace gort::detail {

class simulator final : public driver {
public:
    struct plan {
        std::uint64_t seed;
        std::uint64_t max_steps;
        const std::function<void()>* body;
        const std::function<bool()>* has_failed;
        std::source_location site;
    };

    [[nodiscard]] scheduler& world() noexcept { return world_; }

    /// `loop` is the call of a driven_thread. The report lacks the way to replay.
    std::optional<failure> run_once(runtime_call& loop, const plan& given);
    /// How many times the last run had more than one actor to choose from.
    [[nodiscard]] std::uint64_t choices() const noexcept { return order_.choices(); }
    /// Between uses: returns the memory of a run with many goroutines.
    void trim() noexcept;

    /// False if another goroutine is waiting for the same.
    bool wait_until_blocked(runtime_call& call, std::source_location site) noexcept;

    [[nodiscard]] std::uint64_t run_id() const noexcept override { return run_id_; }
    [[nodiscard]] std::uint64_t seed() const noexcept override { return plan_.seed; }
    nanos now() noexcept override { return epoch + elapsed_; }
    std::uint32_t choose(std::uint32_t bound) noexcept override { return order_.draw(bound); }
    void run(goroutine& self) noexcept override;
    void offer_switch(runtime_call& call) noexcept override;
    void note(const goroutine* self, const char* action,
              std::source_location site) noexcept override;
    void note_wait(goroutine& self, waiter& waiting) noexcept override;
    [[noreturn]] void refuse(runtime_call& call, const char* thing,
                             std::source_location site) noexcept override;

private:
    /// The first instant of 2000, if the monotonic clock had begun in 1970.
    static constexpr nanos epoch = 946'684'800 * second;
    static constexpr std::uint64_t main_id = 1;

    void begin(runtime_call& loop, const plan& given);
    void run_until_stuck(runtime_call& loop);
    /// With nothing to run: makes something runnable, or else returns false.
    bool get_unstuck(runtime_call& loop);
    void discard_timers(runtime_call& loop);
    /// Hands what has become runnable to the schedule. `left` is what ran last, if it has stopped.
    void collect(const goroutine* left = nullptr);
    bool take_step();
    void fail(verdict found) noexcept;
    [[noreturn]] static void stop_running(runtime_call& call) noexcept;
    failure conclude(runtime_call& loop, verdict found);

    scheduler world_{*this};
    schedule order_;
    step_log log_;
    std::size_t most_live_ = 0;

    // Of the present run.
    plan plan_{};
    std::uint64_t run_id_ = 0;
    nanos elapsed_ = 0;
    std::uint64_t steps_ = 0;
    std::size_t live_ = 0;
    bool main_returned_ = false;
    bool timers_are_ready_ = false;         // in the schedule
    std::optional<schedule::actor> chosen_; // at a switch, for the loop to run
    waiter* observer_ = nullptr;            // in wait_until_blocked()
    std::optional<verdict> verdict_;
};

} // namespace gort::detail
