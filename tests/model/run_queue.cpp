// Every item that is pushed on a run queue is taken exactly once, by someone who sees it whole.
#include "sched/run_queue.hpp"

#include "check.hpp"

namespace gort::test {
namespace {

struct item {
    rl::var<int> takers; // a plain variable: Relacy reports a race on it
};

/// An owner, a thief with a queue of its own, and one who takes from either as the monitor does.
template <std::uint32_t Capacity>
class contest : public rl::test_suite<contest<Capacity>, 3> {
public:
    void thread(unsigned index) {
        if (index == 0) own();
        if (index == 1) steal();
        if (index == 2) take_without_a_queue();
    }

    void after() {
        for (queue* left : {&owners_, &thiefs_}) {
            while (take(left->pop_oldest())) {
            }
            RL_ASSERT(left->empty());
        }
        for (item& one : items_) RL_ASSERT(one.takers($) == 1);
    }

private:
    using queue = detail::run_queue<item, Capacity>;

    static bool take(item* taken) {
        if (taken != nullptr) taken->takers($) += 1;
        return taken != nullptr;
    }

    static bool take_from_either_end(queue& own) {
        return take(rl::rand(3) == 0 ? own.pop_oldest() : own.pop_newest());
    }

    void own() {
        for (item& one : items_) {
            one.takers($) = 0;
            while (!owners_.push(&one)) take_from_either_end(owners_);
            if (rl::rand(3) != 0) continue;
            for (unsigned pops = rl::rand(Capacity); pops-- > 0;) {
                // An owner that is told "nothing" goes to sleep.
                if (!take_from_either_end(owners_)) RL_ASSERT(owners_.empty());
            }
        }
    }

    void steal() {
        for (int attempt = 0; attempt < 3; ++attempt) {
            if (!thiefs_.steal_from(owners_, [](const auto* /*stolen*/) {})) continue;
            while (take_from_either_end(thiefs_)) {
            }
        }
    }

    void take_without_a_queue() {
        for (int attempt = 0; attempt < 3; ++attempt) {
            std::array<item*, Capacity> loot{};
            const std::uint32_t count = (rl::rand(2) == 0 ? owners_ : thiefs_)
                                            .take_oldest_half([&](std::uint32_t offset, item* one) {
                                                loot.at(offset) = one;
                                            });
            for (std::uint32_t i = 0; i < count; ++i) RL_ASSERT(take(loot.at(i)));
        }
    }

    std::array<item, 2 * Capacity> items_;
    queue owners_;
    queue thiefs_;
};

} // namespace
} // namespace gort::test

int main() {
    using namespace gort::test;
    return holds<contest<2>>(100'000) && holds<contest<4>>(200'000) ? 0 : 1;
}
