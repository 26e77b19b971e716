// Counting the readers of a shared_mutex, so that those on different cores share no cache line.
//
// A lock begins with one central counter. Once its readers have often overlapped, it gets a stripe
// for each core as well. Readers are anonymous: the number inside is the sum of the open counters,
// none of which is ever negative, and a reader that has changed core may leave by any of them.
//
// A processor that has the lock to itself gets, instead of stripes, a counter that it updates with
// plain stores while it passes the guard's bias. Shutting that from elsewhere ends the bias.
//
// A counter that is in use is shut under the lock's guard. Shutting takes its count away. What is
// added to a shut counter means nothing, and whoever finds one shut goes to the guard.
#pragma once

#include "base/atomics.hpp"
#include "base/system.hpp"
#include "sched/processor_bias.hpp"

#include <gort/shared_mutex.hpp>

#include <atomic>
#include <cstdint>

namespace gort::detail {

namespace reader_counts {

using counter = std::atomic<std::uint64_t>;

inline constexpr std::uint64_t shut_bit = 1;
inline constexpr std::uint64_t striped_bit = 2; // in the central counter, while any other is open
inline constexpr std::uint64_t one_reader = 4;

} // namespace reader_counts

struct alignas(cache_line) reader_stripe {
    reader_counts::counter count{reader_counts::shut_bit};
};

namespace reader_counts {

inline bool is_shut(std::uint64_t value) noexcept {
    return (value & shut_bit) != 0;
}

inline bool has_readers(std::uint64_t value) noexcept {
    return value >= one_reader && !is_shut(value);
}

/// Returns the old value. If that is shut, the caller is not inside.
[[gnu::always_inline]] inline std::uint64_t enter(counter& count) noexcept {
    return count.fetch_add(one_reader, acquire); // pairs with the release in open()
}

/// False, with nothing changed, if the counter is shut or empty.
[[gnu::always_inline]] inline bool leave(counter& count) noexcept {
    std::uint64_t seen = one_reader; // a guess is cheaper than a load
    // Release pairs with the acquire in shut().
    while (!count.compare_exchange_weak(seen, seen - one_reader, release_order, relaxed)) {
        if (!has_readers(seen)) return false;
    }
    return true;
}

inline void open(counter& count, std::uint64_t readers) noexcept {
    count.store(readers * one_reader, release_order);
}

/// Returns the readers that the open counter held.
inline std::uint64_t shut(counter& count) noexcept {
    return count.exchange(shut_bit, acquire) / one_reader;
}

/// Needs no guard, since it succeeds only if there are no readers and no open stripes.
inline bool shut_if_unused(shared_mutex_state& state) noexcept {
    std::uint64_t seen = 0;
    return state.central.compare_exchange_strong(seen, shut_bit, acquire, relaxed);
}

/// The counter to try first. `core()` is asked only if the stripes are open.
template <class Core>
[[gnu::always_inline]] inline counter& nearest(shared_mutex_state& state, Core core) noexcept {
    // Acquire pairs with the release in open_stripes(), for the stripes' memory and their mask.
    reader_stripe* stripes = state.open_stripes.load(acquire);
    return stripes == nullptr ? state.central
                              : stripes[core() & state.stripe_mask.load(relaxed)].count;
}

/// For the favoured processor, inside gort. False, with nothing changed, unless `allows` the count.
template <class Test>
[[gnu::always_inline]] inline bool add_as_favoured(shared_mutex_state& state, bias_ticket own,
                                                   std::uint64_t change, Test allows) noexcept {
    if (!processor_bias::try_pass(state.favoured, own)) return false;
    const std::uint64_t seen = state.favoured_count.load(acquire); // pairs with open()
    const bool allowed = allows(seen);
    if (allowed) state.favoured_count.store(seen + change, relaxed);
    own.end_passing();
    return allowed;
}

/// Outside any call, for a reader that is inside and found no other on the central counter.
void court(shared_mutex_state& state, bool tries_for_bias) noexcept;

/// Decides when that is worth its cost. The periods are odd so that locks used in turn all get one.
[[gnu::always_inline]] inline void
note_lone_read(shared_mutex_state& state, std::uint32_t& lone_reads, std::uint32_t user) noexcept {
    constexpr std::uint32_t reopening_period = 5; // reads that cost as much as opening and shutting
    constexpr std::uint32_t courting_period = 1649 * reopening_period;
    if (++lone_reads % reopening_period != 0) [[likely]]
        return;
    const bool tries = lone_reads % courting_period == 0;
    if (tries || processor_bias::is_for(state.favoured, user)) court(state, tries);
}

/// Under the guard, with the central counter open. Moves all other counters' readers to it.
void shut_stripes(shared_mutex_state& state) noexcept;

/// For a reader that is inside, and found another on the central counter. Outside any call, since
/// it may allocate.
void note_overlap(shared_mutex_state& state) noexcept;

} // namespace reader_counts
} // namespace gort::detail
