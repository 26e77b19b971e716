#include "profile/stack_tally.hpp"

#include <algorithm>
#include <bit>
#include <new>

namespace gort::detail {
namespace {

constexpr std::size_t bucket_count = std::size_t{1} << 16;
/// For 120,000 of the deepest stacks. Only what is used costs memory.
constexpr std::size_t entry_bytes = std::size_t{64} << 20;

void add_atomically(std::int64_t& total, std::int64_t amount) noexcept {
    const std::atomic_ref shared(total);
    std::int64_t seen = shared.load(relaxed);
    while (!shared.compare_exchange_weak(seen, saturating_add(seen, amount), relaxed)) {
    }
}

} // namespace

stack_tally::stack_tally() : buckets_(bucket_count * sizeof(void*)), entries_(entry_bytes) {
    if (buckets_.as<std::byte>().empty() || entries_.as<std::byte>().empty())
        throw std::bad_alloc();
}

tally_sum& stack_tally::sum_of(const call_trace& trace, goroutine_state state) noexcept {
    std::uint64_t hash = 0;
    for (const std::uintptr_t address : trace.calls()) {
        hash = std::rotl((hash ^ address) * 0x9e3779b97f4a7c15U, 32);
    }
    const std::atomic_ref head(buckets_.as<entry*>()[hash % bucket_count]);
    // Acquire pairs with the release below.
    entry* first = head.load(acquire);
    for (entry* one = first; one != nullptr; one = one->next) {
        if (one->state == state && one->truncated == trace.truncated &&
            std::ranges::equal(one->calls(), trace.calls())) {
            return one->sum;
        }
    }

    const std::size_t bytes = sizeof(entry) + trace.calls().size_bytes();
    const std::size_t offset = used_.fetch_add(bytes, relaxed);
    if (offset + bytes > entry_bytes) return unplaced_;
    auto* fresh = new (&entries_.as<std::byte>()[offset])
        entry{first, {}, static_cast<std::uint32_t>(trace.size), trace.truncated, state};
    std::ranges::copy(trace.calls(), fresh->calls().begin());
    while (!head.compare_exchange_weak(first, fresh, release_order, relaxed)) fresh->next = first;
    return fresh->sum;
}

void stack_tally::add(const call_trace& trace, goroutine_state state, tally_sum amount) noexcept {
    tally_sum& sum = sum_of(trace, state);
    add_atomically(sum.count, amount.count);
    add_atomically(sum.time, amount.time);
}

void stack_tally::for_each(
    const std::function<void(const call_trace&, goroutine_state, tally_sum)>& visit) const {
    call_trace trace;
    if (unplaced_.count != 0) visit(trace, goroutine_state::free, unplaced_);
    for (entry* first : buckets_.as<entry*>()) {
        for (entry* one = first; one != nullptr; one = one->next) {
            trace.size = one->depth;
            trace.truncated = one->truncated;
            std::ranges::copy(one->calls(), trace.addresses.begin());
            visit(trace, one->state, one->sum);
        }
    }
}

void tally_gate::close() noexcept {
    tally_ = nullptr;
    for (backoff waiting; visitors_ != 0;) waiting.pause();
}

} // namespace gort::detail
