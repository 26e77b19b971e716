#include "base/report.hpp"
#include "sched/scheduler.hpp"

#include <gort/pin_thread.hpp>

namespace gort {

using namespace detail;

pin_thread::pin_thread() noexcept {
    const runtime_call call(mobility::stays);
    // A plain thread never moves, and a driver has only one.
    if (call.thread() == nullptr || call.thread()->owner.driven_by() != nullptr) return;
    worker& thread = *call.thread();
    pinned_ = thread.pinned = call.current();
    ++thread.pins;
    pinned_->pinned_to = &thread;
    pinned_->needs |= switch_needs::pinned;
}

pin_thread::~pin_thread() {
    if (pinned_ == nullptr) return;
    const runtime_call call(mobility::stays);
    if (call.current() != pinned_ || call.thread()->pinned != pinned_) {
        fatal("a pin_thread was destroyed outside the goroutine that made it");
    }
    worker& thread = *call.thread();
    if (--thread.pins != 0) return;
    thread.pinned = nullptr;
    pinned_->needs &= static_cast<std::uint8_t>(~switch_needs::pinned);
}

} // namespace gort
