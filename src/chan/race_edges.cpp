#include "chan/race_edges.hpp"

#include "base/pages.hpp"

#include <mutex>
#include <span>
#include <utility>

namespace gort::detail {

struct race_token {
    std::uint64_t past; // the detector keeps a clock for this address
    race_token* next_spare;
};

namespace race_edges {
namespace {

using sanitizers::detects_races;

/// Empty elements take no memory, so their capacity can be anything. Beyond this, all of a
/// channel's operations share one address, which orders more than it should.
constexpr std::size_t most_empty_slots = std::size_t{1} << 16;

constinit short_lock sparing;
constinit race_token* spares = nullptr;

race_token* stamp() noexcept {
    constexpr std::size_t batch = 4096;
    std::unique_lock hold(sparing);
    if (spares == nullptr) {
        void* pages = map_pages(batch * sizeof(race_token), "the race detector's edges");
        for (race_token& fresh : std::span(static_cast<race_token*>(pages), batch)) {
            fresh.next_spare = std::exchange(spares, &fresh);
        }
    }
    race_token* token = std::exchange(spares, spares->next_spare);
    hold.unlock();
    sanitizers::release_alone(token->past);
    return token;
}

void discard(race_token* token) noexcept {
    if (token == nullptr) return;
    const std::lock_guard hold(sparing);
    token->next_spare = std::exchange(spares, token);
}

void follow(const race_token* token) noexcept {
    if (token != nullptr) sanitizers::acquire(&token->past);
}

void follow_and_discard(race_token* token) noexcept {
    follow(token);
    discard(token);
}

/// A ring of empty elements still has a word, to which they are all copied.
std::size_t table_offset(std::size_t ring_size) noexcept {
    return (ring_size / sizeof(void*) + 1) * sizeof(void*);
}

bool has_table(std::size_t capacity, std::size_t stride) noexcept {
    return detects_races() && capacity != 0 && (stride != 0 || capacity <= most_empty_slots);
}

/// Empty if the channel has none.
std::span<race_token*> table_of(channel& target) noexcept {
    if (!has_table(target.capacity, target.stride)) return {};
    std::byte* behind_ring = target.ring() + table_offset(target.capacity * target.stride);
    return {reinterpret_cast<race_token**>(behind_ring), target.capacity};
}

const void* shared_address(const channel& target) noexcept {
    return &target.capacity;
}

/// Leaves `own` in a slot, and returns what its owner is now ordered after.
race_token* use_slot(channel& target, std::size_t slot, race_token* own) noexcept {
    const std::span<race_token*> table = table_of(target);
    if (!table.empty()) return std::exchange(table[slot], own);
    follow(own);
    sanitizers::acquire(shared_address(target));
    sanitizers::release(shared_address(target));
    sanitizers::release_alone(own->past);
    return own;
}

} // namespace

std::size_t table_size(std::size_t capacity, std::size_t stride) noexcept {
    return has_table(capacity, stride) ? (capacity + 1) * sizeof(void*) : 0; // one for the offset
}

void clear_table(channel& dead) noexcept {
    if (table_of(dead).empty()) return;
    const runtime_call call(mobility::stays);
    for (race_token* token : table_of(dead)) {
        if (token == nullptr) break; // slots are first used in order
        discard(token);
    }
}

void after_store(channel& target, wait_link* sender) noexcept {
    if (!detects_races()) return;
    if (sender != nullptr) {
        sender->token = use_slot(target, target.tail, sender->token);
    } else {
        follow_and_discard(use_slot(target, target.tail, stamp()));
    }
}

race_token* before_load(channel& target) noexcept {
    if (!detects_races()) return nullptr;
    race_token* own = stamp(); // first, so that the sender's past does not pile up in the slot
    if (const std::span<race_token*> table = table_of(target); !table.empty()) {
        follow(table[target.head]);
    }
    return own;
}

void after_load(channel& target, race_token* own, bool moved) noexcept {
    if (own == nullptr) return;
    if (moved) {
        discard(use_slot(target, target.head, own));
        return;
    }
    discard(own);
    // The object stays, and its next receiver must come after this attempt on it.
    sanitizers::release(&table_of(target)[target.head]->past);
}

void before_serving(const channel& target, const wait_link& partner) noexcept {
    if (target.capacity != 0) {
        sanitizers::begin_unchecked();
    } else {
        follow(partner.token);
    }
}

void after_serving(const channel& target, wait_link& partner) noexcept {
    if (target.capacity != 0) {
        sanitizers::end_unchecked();
    } else {
        before_releasing(partner);
    }
}

void pass_through_slot(channel& target, wait_link& receiver) noexcept {
    if (!detects_races() || target.capacity == 0) return;
    after_store(target, nullptr);
    receiver.token = use_slot(target, target.head, receiver.token);
    target.push_slot();
    target.pop_slot();
}

void before_parking(wait_link& own) noexcept {
    own.token = detects_races() ? stamp() : nullptr;
}

void after_waking(const channel* target, wait_link& own) noexcept {
    follow_and_discard(own.token);
    sanitizers::acquire(&target->feed);
}

void after_withdrawing(wait_link& own) noexcept {
    discard(own.token);
}

void before_releasing(const wait_link& waiting) noexcept {
    if (waiting.token != nullptr) sanitizers::release_alone(waiting.token->past);
}

} // namespace race_edges
} // namespace gort::detail
