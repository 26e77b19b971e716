// Some counts and a sum that any number of cores add to.
//
// They begin in one place. Once additions have often collided there, each core gets a stripe of
// cache lines to itself, and a total is the sum over all. So only a busy tally pays the memory.
// Additions stay atomic, since a thread may change core at any moment.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace gort::prometheus::detail {

/// One for each core, up to a limit.
[[nodiscard]] std::size_t stripe_count() noexcept;
/// That of the core that is running.
[[nodiscard]] std::size_t own_stripe() noexcept;

class tally {
public:
    explicit tally(std::size_t counts);
    tally(const tally&) = delete;
    tally& operator=(const tally&) = delete;
    ~tally();

    void increment(std::size_t which) noexcept;
    void add_to_sum(double amount) noexcept;

    [[nodiscard]] std::uint64_t count(std::size_t which) const noexcept;
    [[nodiscard]] double sum() const noexcept;
    [[nodiscard]] bool is_striped() const noexcept {
        return stripes_.load(std::memory_order_relaxed) != nullptr;
    }

private:
    // A copy's first word has the bits of the sum, and the counts follow.
    static constexpr std::size_t words_in_line = 8;
    struct alignas(64) line {
        std::array<std::atomic<std::uint64_t>, words_in_line> words{};
    };

    template <class Change>
    void update(std::size_t word, Change change) noexcept;
    template <class Value>
    [[nodiscard]] Value total(std::size_t word) const noexcept;
    void note_collision() noexcept;

    std::vector<line> first_;
    std::atomic<line*> stripes_{nullptr}; // set once; each is as long as `first_`
    std::atomic<std::uint32_t> collisions_{0};
};

} // namespace gort::prometheus::detail
