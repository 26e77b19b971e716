#include <gort/mutex.hpp>

#include "base/report.hpp"
#include "sync/contention.hpp"
#include "sync/exclusion.hpp"

namespace gort {

using namespace detail;

namespace {

[[gnu::noinline]] bool lock_generally(mutex_state& state, const wait_limit& limit) noexcept {
    runtime_call call(mobility_of(limit));
    const bool taken = exclusion::try_lock(state) ||
                       exclusion::wait_for_lock(call, state, limit, goroutine_state::mutex);
    if (taken && call.observed()) {
        sanitizers::acquire(&state);
        call.note("locks a mutex", limit.site);
    }
    return taken;
}

// Apart from lock(), so that the fast path needs no frame.
[[gnu::noinline]] void lock_generally(mutex_state& state, std::source_location site) noexcept {
    lock_generally(state, wait_limit{site});
}

[[gnu::noinline]] void unlock_generally(mutex_state& state) noexcept {
    runtime_call call(mobility::stays);
    if (call.observed()) sanitizers::release(&state);
    call.note("unlocks a mutex");
    wake_list woken;
    exclusion::unlock(call, state, woken);
    woken.wake_all(call, {wake_reason::lock});
}

} // namespace

void mutex::lock(std::source_location site) noexcept {
    if (undisturbed_worker() == nullptr || !exclusion::try_lock(state_)) [[unlikely]]
        lock_generally(state_, site);
}

result<void> mutex::lock(const context& scope, std::source_location site) noexcept {
    return attempt_under(scope, site, [this](const auto& limit) { return lock_within(limit); });
}

bool mutex::try_lock() noexcept {
    if (undisturbed_worker() != nullptr) return exclusion::try_lock(state_);
    return lock_generally(state_, no_waiting);
}

bool mutex::lock_within(const wait_limit& limit) noexcept {
    return (undisturbed_worker() != nullptr && exclusion::try_lock(state_)) ||
           lock_generally(state_, limit);
}

void mutex::unlock() noexcept {
    worker* self = undisturbed_worker();
    if (self == nullptr || !exclusion::try_unlock(state_)) [[unlikely]] {
        unlock_generally(state_);
        return;
    }
    self->note_brief_call();
}

void mutex::assert_held() const noexcept {
    if (state_.word.load(relaxed) == exclusion::unlocked) {
        fatal("assert_held on a mutex that is not locked");
    }
}

} // namespace gort
