#include <gort/sleep.hpp>

#include "sched/wait.hpp"

namespace gort {
namespace {

void sleep_to(detail::runtime_call& call, detail::nanos deadline,
              std::source_location site) noexcept {
    using namespace detail;
    waiter(call, wakers::one, goroutine_state::sleep, site).wait_until(call, deadline);
}

} // namespace

clock::time_point clock::now() noexcept {
    return time_point(duration(detail::runtime_call::now_on(detail::this_worker())));
}

void sleep_for(interval length, std::source_location site) {
    if (length.length() == clock::duration::zero()) return;
    detail::runtime_call call(detail::mobility::may_move);
    sleep_to(call, detail::saturating_add(call.now(), length.length().count()), site);
}

void sleep_until(clock::time_point deadline, std::source_location site) {
    detail::runtime_call call(detail::mobility::may_move);
    const detail::nanos due = deadline.time_since_epoch().count();
    if (due > call.now()) sleep_to(call, due, site);
}

} // namespace gort
