#include "sync/reader_counts.hpp"

#include "sched/runtime_call.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <mutex>
#include <new>
#include <span>

namespace gort::detail::reader_counts {
namespace {

constexpr std::uint32_t most_stripes = 32;
constexpr std::uint32_t overlaps_to_allocate = 256;

std::span<reader_stripe> stripes_of(const shared_mutex_state& state) noexcept {
    return {state.stripes.load(relaxed), state.stripe_mask.load(relaxed) + std::size_t{1}};
}

/// Release passes on what the counter's past readers did, to the acquire in shut_if_unused().
void move_to_central(shared_mutex_state& state, std::uint64_t readers) noexcept {
    state.central.fetch_add((readers * one_reader) - striped_bit, release_order);
}

void shut_favoured_count(shared_mutex_state& state) noexcept {
    if (is_shut(state.favoured_count.load(relaxed))) return;
    processor_bias::end_others_favour(state.favoured);
    move_to_central(state, shut(state.favoured_count));
}

bool is_central_alone(const shared_mutex_state& state) noexcept {
    return (state.central.load(relaxed) & (shut_bit | striped_bit)) == 0;
}

/// For a reader that is inside. Without memory for stripes, the central counter goes on serving.
void open_stripes(shared_mutex_state& state) noexcept {
    std::unique_ptr<reader_stripe[]> fresh; // NOLINT(modernize-avoid-c-arrays)
    std::uint32_t count = 0;
    if (state.stripes.load(relaxed) == nullptr) {
        const auto cores = static_cast<std::uint32_t>(usable_cores());
        count = std::bit_ceil(std::clamp(cores, 2U, most_stripes));
        fresh.reset(new (std::nothrow) reader_stripe[count]);
        if (fresh == nullptr) return;
    }

    const runtime_call call(mobility::stays);
    const std::lock_guard hold(state.guard);
    if (state.stripes.load(relaxed) == nullptr) {
        state.stripe_mask.store(count - 1, relaxed);
        state.stripes.store(fresh.release(), relaxed);
    }
    shut_favoured_count(state);
    if (!is_central_alone(state)) return;
    processor_bias::end_others_favour(state.favoured);
    state.favoured.store(0, relaxed);
    state.central.fetch_add(striped_bit, relaxed);
    for (reader_stripe& stripe : stripes_of(state)) open(stripe.count, 0);
    state.open_stripes.store(stripes_of(state).data(), release_order);
}

} // namespace

void court(shared_mutex_state& state, bool tries_for_bias) noexcept {
    const runtime_call call(mobility::stays);
    const std::uint32_t user = processors_as_users::caller();
    const std::lock_guard hold(state.guard);
    if (!is_central_alone(state)) return;
    processor_bias::end_others_favour(state.favoured);
    if (tries_for_bias) processor_bias::try_for(state.favoured, user);
    if (!processor_bias::is_for(state.favoured, user)) return;
    state.central.fetch_add(striped_bit, relaxed);
    open(state.favoured_count, 0);
}

void shut_stripes(shared_mutex_state& state) noexcept {
    shut_favoured_count(state);
    if (state.open_stripes.load(relaxed) == nullptr) return;
    state.open_stripes.store(nullptr, relaxed);
    std::uint64_t readers = 0;
    for (reader_stripe& stripe : stripes_of(state)) readers += shut(stripe.count);
    move_to_central(state, readers);
}

void note_overlap(shared_mutex_state& state) noexcept {
    // Opening and shutting cost a cache miss a stripe, and so does each overlap. Waiting for as
    // many overlaps keeps a lock that is often written from paying more than twice what it must.
    const std::uint32_t enough = state.stripes.load(relaxed) == nullptr
                                     ? overlaps_to_allocate
                                     : state.stripe_mask.load(relaxed) + 1;
    const std::uint32_t overlaps = state.overlaps.load(relaxed) + 1; // a lost count does no harm
    state.overlaps.store(overlaps < enough ? overlaps : 0, relaxed);
    if (overlaps >= enough) open_stripes(state);
}

} // namespace gort::detail::reader_counts
