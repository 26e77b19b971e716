#include "sched/processor_bias.hpp"

#include "sched/processor.hpp"
#include "sched/worker.hpp"

#include <sys/syscall.h>

namespace gort::detail {

constinit decltype(processors_as_users::seats_) processors_as_users::seats_{};
constinit published<bool> processors_as_users::fence_refused_{false};

std::uint32_t processors_as_users::caller() noexcept {
    const worker* self = this_worker();
    if (self == nullptr || !self->is_inside() || self->held == nullptr) return 0;
    // A driven scheduler numbers its processors too, but never passes: its calls are observed.
    return (self->alerts.load(relaxed) & attention::observed) == 0 ? self->held->index : 0;
}

void processors_as_users::fence_all() noexcept {
    if (heavy_fence()) return;
    // No further lock is biased. For this one, time does what the fence would: no store stays in a
    // core's buffer for a millisecond.
    fence_refused_ = true;
    full_fence();
    const timespec nap = to_timespec(millisecond);
    for (const nanos end = real_now() + millisecond; real_now() < end;) {
        system_call(SYS_nanosleep, &nap, nullptr);
    }
}

} // namespace gort::detail
