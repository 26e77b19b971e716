#include "sched/border.hpp"

#include "sched/scheduler.hpp"

namespace gort::detail {

std::uint64_t current_run() noexcept {
    const worker* self = this_worker();
    const driver* simulation = self != nullptr ? self->owner.driven_by() : nullptr;
    return simulation != nullptr ? simulation->run_id() : 0;
}

void check_border(runtime_call& call, std::uint64_t made_in, const char* thing,
                  std::source_location site) noexcept {
    driver* simulation = call.driven_by();
    if (simulation != nullptr && call.current() != nullptr && simulation->run_id() != made_in) {
        simulation->refuse(call, thing, site);
    }
}

void refuse_in_simulation(const char* thing, std::source_location site) noexcept {
    runtime_call call(mobility::stays);
    check_border(call, 0, thing, site);
}

} // namespace gort::detail
