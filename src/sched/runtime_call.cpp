#include "sched/runtime_call.hpp"

#include "sched/handover.hpp"
#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"

namespace gort::detail {

bool runtime_call::attend(mobility kind) noexcept {
    worker* self = this_worker();
    const std::uint32_t alerts = self != nullptr ? self->heed_alerts() : 0;
    const bool observed = self != nullptr ? (alerts & attention::observed) != 0 : sanitizers::any();
    if (observed) sanitizers::begin_unchecked();
    if ((alerts & attention::forked) != 0) refuse_if_forked();
    if ((alerts & (attention::lost | attention::preempted)) != 0) {
        runtime_call inner(*self, observed);
        settle_with_scheduler(inner, alerts, kind);
        inner.dismiss();
    }
    if (observed) offer_switch(self);
    return observed;
}

void runtime_call::leave_observed(worker* thread) noexcept {
    offer_switch(thread);
    sanitizers::end_unchecked();
}

void runtime_call::offer_switch(worker* thread) noexcept {
    if (driver* simulation = driver_of(thread)) {
        runtime_call inner(*thread, true);
        simulation->offer_switch(inner);
        inner.dismiss();
    }
}

driver* runtime_call::driver_of(const worker* thread) noexcept {
    return thread != nullptr ? thread->owner.driven_by() : nullptr;
}

void runtime_call::note_on(const worker* thread, const char* action,
                           std::source_location site) noexcept {
    if (driver* simulation = driver_of(thread)) simulation->note(thread->current, action, site);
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
