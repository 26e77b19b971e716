#include "sched/runtime.hpp"

#include "sched/crash_reports.hpp"
#include "sched/proc_count.hpp"
#include "sched/scheduler.hpp"

#include <gort/procs.hpp>

#include <array>
#include <atomic>
#include <mutex>

namespace gort::detail {
namespace {

// Constant-initialised and never destroyed, so that gort works in static constructors and
// destructors, and goroutines can go on running during exit.
alignas(scheduler) constinit std::array<std::byte, sizeof(scheduler)> storage{};
constinit scheduler* made = nullptr;
constinit std::atomic<scheduler*> running{nullptr};
constinit short_lock starting;

[[gnu::noinline]] scheduler& start_real_scheduler() {
    const std::lock_guard hold(starting);
    if (running.load(relaxed) == nullptr) {
        const std::uint32_t procs = initial_procs();
        if (made == nullptr) made = new (storage.data()) scheduler;
        report_crashes();
        made->start(procs);
        running.store(made, std::memory_order_release);
    }
    return *made;
}

} // namespace

scheduler* real_scheduler_if_started() noexcept {
    // Acquire pairs with the release in start_real_scheduler().
    return running.load(std::memory_order_acquire);
}

scheduler& real_scheduler() {
    scheduler* started = real_scheduler_if_started();
    return started != nullptr ? *started : start_real_scheduler();
}

} // namespace gort::detail

int gort::procs() {
    const detail::worker* self = detail::this_worker();
    const detail::scheduler* owner =
        self != nullptr ? &self->owner : detail::real_scheduler_if_started();
    return static_cast<int>(owner != nullptr ? owner->procs() : detail::initial_procs());
}
