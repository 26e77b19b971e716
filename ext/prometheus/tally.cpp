#include "tally.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <new>

namespace gort::prometheus::detail {
namespace {

constexpr long most_stripes = 128;
constexpr std::uint32_t collisions_before_stripes = 64;

} // namespace

std::size_t stripe_count() noexcept {
    static const std::size_t count = std::bit_ceil(
        static_cast<std::size_t>(std::clamp(sysconf(_SC_NPROCESSORS_CONF), 1L, most_stripes)));
    return count;
}

std::size_t own_stripe() noexcept {
    return static_cast<std::size_t>(sched_getcpu()) & (stripe_count() - 1);
}

tally::tally(std::size_t counts) : first_((counts / words_in_line) + 1) {}

tally::~tally() {
    delete[] stripes_.load(std::memory_order_relaxed);
}

template <class Change>
void tally::update(std::size_t word, Change change) noexcept {
    line* const stripes = stripes_.load(std::memory_order_acquire);
    line* const own = stripes != nullptr ? stripes + (own_stripe() * first_.size()) : first_.data();
    std::atomic<std::uint64_t>& bits = own[word / words_in_line].words[word % words_in_line];
    std::uint64_t seen = bits.load(std::memory_order_relaxed);
    while (!bits.compare_exchange_strong(seen, change(seen), std::memory_order_relaxed)) {
        if (stripes == nullptr) note_collision();
    }
}

// The order is fixed, so a total of terms that only grow never seems to shrink by rounding.
template <class Value>
Value tally::total(std::size_t word) const noexcept {
    const auto value_in = [word](const line* copy) {
        return std::bit_cast<Value>(
            copy[word / words_in_line].words[word % words_in_line].load(std::memory_order_relaxed));
    };
    Value all = value_in(first_.data());
    if (const line* const stripes = stripes_.load(std::memory_order_acquire)) {
        for (std::size_t each = 0; each < stripe_count(); ++each) {
            all += value_in(stripes + (each * first_.size()));
        }
    }
    return all;
}

// Without the memory it stays in one place, which is only slower.
void tally::note_collision() noexcept {
    if (collisions_.load(std::memory_order_relaxed) < collisions_before_stripes &&
        collisions_.fetch_add(1, std::memory_order_relaxed) + 1 == collisions_before_stripes) {
        stripes_.store(new (std::nothrow) line[stripe_count() * first_.size()],
                       std::memory_order_release); // so that update() and total() see zeros
    }
}

void tally::increment(std::size_t which) noexcept {
    update(which + 1, [](std::uint64_t count) { return count + 1; });
}

void tally::add_to_sum(double amount) noexcept {
    update(0, [amount](std::uint64_t bits) {
        return std::bit_cast<std::uint64_t>(std::bit_cast<double>(bits) + amount);
    });
}

std::uint64_t tally::count(std::size_t which) const noexcept {
    return total<std::uint64_t>(which + 1);
}

double tally::sum() const noexcept {
    return total<double>(0);
}

} // namespace gort::prometheus::detail
