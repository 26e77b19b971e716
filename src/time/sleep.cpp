#include <gort/sleep.hpp>

#include "context/cancellable_wait.hpp"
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

result<void> sleep_for(const context& limit, interval length, std::source_location site) {
    return sleep_until(limit, length.after(clock::now()), site);
}

result<void> sleep_until(const context& limit, clock::time_point deadline,
                         std::source_location site) {
    using namespace detail;
    const cancellable_wait cancellable(limit);
    if (cancellable.is_done()) return cancellable.failure();
    runtime_call call(mobility::may_move);
    const nanos due = deadline.time_since_epoch().count();
    if (due <= call.now()) return {};
    waiter waiting(call, cancellable.wakers_needed(), goroutine_state::sleep, site);
    if (cancellable.wait_until(call, waiting, due)) return {};
    return cancellable.failure();
}

} // namespace gort
