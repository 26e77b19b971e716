// Which of those that can run goes next, and every other choice of one run. The seed decides all.
//
// Half of all seeds use probabilistic concurrency testing (Burckhardt et al., ASPLOS 2010): each
// actor has a random priority, the highest runs, and at a few random steps the running one drops
// below all others. That reaches orders in which one actor is far behind, which a coin tossed at
// each step hardly ever does. The other seeds toss that coin, with various biases.
//
// The method needs the length of a run, so the seed's low bits hold a guess at it: the horizon.
// Priorities are drawn afresh after each horizon, which keeps a loop that polls from running alone.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace gort::detail {

struct goroutine;

class schedule {
public:
    /// Null stands for the timers that are due.
    using actor = goroutine*;

    /// The seed after `previous`, for runs that make about `choices` choices.
    static std::uint64_t next_seed(std::uint64_t previous, std::uint64_t choices) noexcept;

    void reset(std::uint64_t seed) noexcept;

    /// Uniform below `bound`.
    std::uint32_t draw(std::uint32_t bound) noexcept;

    [[nodiscard]] bool empty() const noexcept { return ready_.empty(); }
    [[nodiscard]] std::uint64_t choices() const noexcept { return choices_; }

    void add(actor runnable);
    /// For one that has yielded.
    void add_behind_others(actor runnable);

    /// Neither may be empty. The second returns `running`, or takes another and adds `running`.
    actor take() noexcept;
    actor take_or_keep(actor running);

private:
    static constexpr std::uint32_t most_demotions = 3;

    struct entry {
        std::int64_t priority;
        actor who;

        bool operator<(const entry& other) const noexcept { return priority < other.priority; }
    };
    struct demotion {
        std::uint64_t at = 0; // in choices
        std::uint64_t id = 0;
        std::int64_t priority = 0;
    };

    std::uint64_t next_random() noexcept;
    std::int64_t priority_of(actor who) noexcept;
    void push(entry added);
    void begin_horizon() noexcept;

    std::uint64_t random_state_ = 0;
    std::uint64_t choices_ = 0;
    std::vector<entry> ready_; // a heap, if by priority
    bool by_priority_ = false;
    std::uint32_t switch_odds_ = 1; // one in so many, if not

    std::uint32_t horizon_ = 0;
    std::uint64_t horizon_ends_ = 0;
    std::uint64_t salt_ = 0;
    std::int64_t lowest_ = 0;
    std::array<demotion, most_demotions> demotions_{};
};

} // namespace gort::detail
