#include "profile/thread_timers.hpp"

#include "base/system.hpp"
#include "base/thread_probe.hpp"
#include "debug/process_threads.hpp"
#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"

#include <sys/syscall.h>

#include <array>
#include <charconv>
#include <new>
#include <optional>
#include <set>
#include <system_error>
#include <utility>

namespace gort::detail {
namespace {

bool hides_its_mask(int thread) noexcept {
    // Where the kernel withholds the call, any sleep may be such a one.
    const auto call = find_blocked_call(thread);
    return call ? call->replaces_mask : thread_state_letter(thread) == 'S';
}

/// Such a thread might collect the signal in sigwait, or let it in only during a ppoll, which would
/// then fail.
bool may_block_the_signal(int thread) noexcept {
    if (hides_its_mask(thread)) return true;
    std::array<char, 4096> buffer;
    const std::string_view status = read_task_file(thread, "status", buffer);
    constexpr std::string_view key = "\nSigBlk:\t";
    const std::size_t place = status.find(key);
    if (place == std::string_view::npos) return true;
    std::uint64_t blocked = 0;
    std::from_chars(status.begin() + place + key.size(), status.end(), blocked, 16);
    return ((blocked >> (preemption_signal - 1)) & 1U) != 0 || hides_its_mask(thread);
}

/// These take the signal in any case, though it is blocked while they are suspended.
std::set<int> worker_threads() {
    std::set<int> threads;
    const scheduler* const owner = real_scheduler_if_made();
    if (owner == nullptr) return threads;
    for (const worker* one = owner->chores.newest_worker(); one != nullptr;
         one = one->next_worker) {
        if (!one->finished) threads.insert(one->probe.id());
    }
    return threads;
}

void delete_timer(long id) noexcept {
    if (id >= 0) system_call(SYS_timer_delete, id);
}

} // namespace

thread_timers::thread_timers(nanos period)
    : period_(period), random_state_(static_cast<std::uint64_t>(real_now())) {
    const long trial = create_sampling_timer(clock_of(gettid()), gettid());
    if (trial < 0) {
        throw std::system_error(static_cast<int>(-trial), std::system_category(),
                                "gort: cannot make a timer for the profile (see ulimit -i)");
    }
    delete_timer(trial);
}

thread_timers::~thread_timers() {
    for (const auto& [thread, timer] : timers_) delete_timer(timer.id);
}

long thread_timers::start_timer(int thread) noexcept {
    const long id = create_sampling_timer(clock_of(thread), thread);
    if (id < 0) return id;
    // At a random phase, a thread that computes for less than a period still has its fair chance.
    // The least is long enough not to pass while the timer is being set.
    const nanos phase = std::max(
        nanos{worker::draw(random_state_, static_cast<std::uint32_t>(period_))}, 100 * microsecond);
    const itimerspec setting{.it_interval = to_timespec(period_), .it_value = to_timespec(phase)};
    system_call(SYS_timer_settime, id, 0, &setting, nullptr);
    return id;
}

bool thread_timers::refresh() noexcept {
    std::optional<std::set<int>> workers;
    const bool complete = for_each_thread([&](int thread) {
        try {
            thread_timer& timer = timers_[thread];
            timer.is_listed = true;
            if (timer.id >= 0) return true;
            if (!workers) workers = worker_threads();
            if (workers->contains(thread) || !may_block_the_signal(thread)) {
                timer.id = start_timer(thread);
            }
            return true;
        } catch (const std::bad_alloc&) {
            return false;
        }
    });
    for (auto one = timers_.begin(); one != timers_.end();) {
        if (std::exchange(one->second.is_listed, false) || !complete) {
            ++one;
        } else {
            delete_timer(one->second.id);
            one = timers_.erase(one);
        }
    }
    return complete;
}

} // namespace gort::detail
