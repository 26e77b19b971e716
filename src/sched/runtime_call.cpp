#include "sched/runtime_call.hpp"

#include "sched/scheduler.hpp"

namespace gort::detail {

bool runtime_call::attend(mobility /*kind*/) noexcept {
    const worker* self = this_worker();
    const bool observed = self != nullptr ? (self->alerts.load(relaxed) & attention::observed) != 0
                                          : sanitizers::any();
    if (observed) sanitizers::begin_unchecked();
    return observed;
}

nanos runtime_call::now_on(const worker* thread) noexcept {
    return thread != nullptr ? thread->owner.now() : real_now();
}

std::uint32_t runtime_call::choose_on(worker* thread, std::uint32_t bound) noexcept {
    if (thread == nullptr) {
        constinit static thread_local std::uint64_t state =
            0; // a plain thread never changes thread
        if (state == 0) state = static_cast<std::uint64_t>(real_now());
        return worker::draw(state, bound);
    }
    driver* chooser = thread->owner.driven_by();
    return chooser != nullptr ? chooser->choose(bound) : thread->random(bound);
}

} // namespace gort::detail
