// The word says `finished` only after the queue has been emptied and the guard released, so a once
// may be destroyed as soon as any call on it returns.
#include <gort/once.hpp>

#include "sync/contention.hpp"
#include "sync/limited_wait.hpp"

#include <mutex>

namespace gort::detail {
namespace {

constexpr std::uint32_t unused = 0;
constexpr std::uint32_t running = 1;
constexpr std::uint32_t awaited = 2; // running, and the queue must be looked at
constexpr std::uint32_t finished = 3;

bool wait_for_finish(runtime_call& call, once_state& state, const wait_limit& limit,
                     goroutine_state reason) noexcept {
    std::unique_lock hold(state.guard);
    std::uint32_t seen = running;
    state.word.compare_exchange_strong(seen, awaited, acquire); // pairs with finish_once()
    return seen == finished || wait_on_list(call, hold, state.waiters, &state, reason, limit);
}

} // namespace

bool is_finished(const once_state& state) noexcept {
    // Acquire pairs with the release in finish_once().
    return undisturbed_worker() != nullptr && state.word.load(acquire) == finished;
}

once_turn begin_once(once_state& state, const wait_limit& limit, once_user user) noexcept {
    std::uint32_t seen = state.word.load(acquire); // pairs with the release in finish_once()
    if (seen != finished && limit.is_cancelled()) return once_turn::gave_up;
    runtime_call call(seen == finished ? mobility::stays : mobility::may_move);
    if (seen == unused && state.word.compare_exchange_strong(seen, running, acquire)) {
        return once_turn::first;
    }
    const auto reason =
        user == once_user::once ? goroutine_state::once : goroutine_state::singleflight;
    if (seen != finished && !wait_for_finish(call, state, limit, reason)) return once_turn::gave_up;
    if (call.observed()) sanitizers::acquire(&state);
    return once_turn::finished;
}

void finish_once(once_state& state) noexcept {
    runtime_call call(mobility::stays);
    if (call.observed()) sanitizers::release(&state);
    wake_list woken;
    for (std::uint32_t seen = running;
         !state.word.compare_exchange_strong(seen, finished, release_order, relaxed);
         seen = running) {
        const std::lock_guard hold(state.guard);
        woken.claim_from(state.waiters, wait_outcome::done);
        state.word.store(running, relaxed);
    }
    woken.wake_all(call, {wake_reason::finish});
}

} // namespace gort::detail
