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
    if (state.open_stripes.load(relaxed) != nullptr || is_shut(state.central.load(relaxed))) return;
    state.central.fetch_add(striped_bit, relaxed);
    for (reader_stripe& stripe : stripes_of(state)) open(stripe.count, 0);
    state.open_stripes.store(stripes_of(state).data(), release_order);
}

} // namespace

void shut_stripes(shared_mutex_state& state) noexcept {
    if (state.open_stripes.load(relaxed) == nullptr) return;
    state.open_stripes.store(nullptr, relaxed);
    std::uint64_t readers = 0;
    for (reader_stripe& stripe : stripes_of(state)) readers += shut(stripe.count);
    // Release passes on what the stripes' past readers did, to the acquire in shut_if_unused().
    state.central.fetch_add((readers * one_reader) - striped_bit, release_order);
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
