#include "time/callback_timer.hpp"

#include "sched/reference_count.hpp"
#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"
#include "sched/spawn.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

namespace gort::detail {

callback_timer::callback_timer(std::move_only_function<void()> callback, std::source_location site)
    : callback_(std::move(callback)), site_(site), owner_(current_scheduler()) {}

std::shared_ptr<callback_timer> callback_timer::make(std::move_only_function<void()> callback,
                                                     std::source_location site) {
    return {new callback_timer(std::move(callback), site),
            [](callback_timer* made) { made->drop_reference(); }};
}

bool callback_timer::start(nanos delay) noexcept {
    runtime_call call(mobility::stays);
    if (call.observed()) sanitizers::release(this);
    check_border(call, made_in_, "a timer from outside the simulation, made", site_);
    const std::lock_guard hold(lock_);
    const bool was_pending = cancel();
    if (!was_pending) references_.fetch_add(1, relaxed);
    owner_.arm(call, *this, saturating_add(call.now(), delay));
    return was_pending;
}

bool callback_timer::stop() noexcept {
    runtime_call call(mobility::stays);
    check_border(call, made_in_, "a timer from outside the simulation, made", site_);
    const std::lock_guard hold(lock_);
    const bool was_pending = cancel();
    if (was_pending) references_.fetch_sub(1, relaxed); // the caller's handle holds another
    return was_pending;
}

void callback_timer::fire(runtime_call& call) noexcept {
    launch_on_behalf<&callback_timer::run_callback>(call, owner_, *this, site_);
}

void callback_timer::run_callback() {
    sanitizers::acquire(this);
    callback_();
    drop_reference();
}

void callback_timer::drop_reference() noexcept {
    if (drop_last(references_)) delete this;
}

} // namespace gort::detail
