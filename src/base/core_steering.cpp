#include "base/core_steering.hpp"

#include "base/system.hpp"

#include <sys/syscall.h>

#include <cstring>

namespace gort::detail {
namespace {

bool read_affinity(int thread, cpu_set_t& cores) noexcept {
    cores = {};
    return system_call(SYS_sched_getaffinity, thread, sizeof cores, &cores) > 0;
}

bool set_affinity(int thread, const cpu_set_t& cores) noexcept {
    return system_call(SYS_sched_setaffinity, thread, sizeof cores, &cores) == 0;
}

bool own_affinity_is(const cpu_set_t& expected) noexcept {
    cpu_set_t present;
    return read_affinity(0, present) && CPU_EQUAL(&present, &expected);
}

} // namespace

void core_steering::begin_wait(int own_id) noexcept {
    thread_ = own_id;
    phase_.store(phase::waiting,
                 std::memory_order_release); // pairs with the acquire in steer_here()
}

void core_steering::steer_here() noexcept {
    phase seen = phase::waiting;
    if (!phase_.compare_exchange_strong(seen, phase::being_steered, std::memory_order_acquire))
        return;
    const auto core = static_cast<std::size_t>(sched_getcpu());
    narrow_ = {};
    CPU_SET(core, &narrow_);
    const bool steered = read_affinity(thread_, usual_) && CPU_COUNT(&usual_) > 1 &&
                         CPU_ISSET(core, &usual_) && set_affinity(thread_, narrow_);
    // Release pairs with the acquire in end_wait().
    phase_.store(steered ? phase::steered : phase::waiting, std::memory_order_release);
}

void core_steering::end_wait() noexcept {
    phase seen = phase::waiting;
    for (backoff waiting;
         !phase_.compare_exchange_strong(seen, phase::awake, std::memory_order_acquire);) {
        if (seen != phase::being_steered) continue;
        seen = phase::waiting;
        waiting.pause();
    }
    if (seen != phase::steered || !own_affinity_is(narrow_)) return; // someone else may have set it
    // The kernel remembers what was asked for. Where "every core" gives the usual set, asking for
    // that lets the thread go on following its cpuset.
    cpu_set_t every;
    std::memset(&every, 0xff, sizeof every);
    if (!set_affinity(0, every) || !own_affinity_is(usual_)) set_affinity(0, usual_);
}

} // namespace gort::detail
