// Each item is taken once, while the holder closes and opens its gate and the monitor forces it.
#include "sched/thief_gate.hpp"

#include "check.hpp"
#include "sched/run_queue.hpp"
#include "sched/tenure.hpp"

namespace gort::test {
namespace {

class gated_queue : public rl::test_suite<gated_queue, 3> {
public:
    void before() { detail::has_heavy_fence = true; }

    void thread(unsigned index) {
        if (index == 0) hold();
        for (int round = 0; round < 6; ++round) {
            if (index == 1) steal();
            if (index == 2) force();
        }
    }

    void after() {
        while (item* left = queue_.pop_oldest(false)) left->takers($) += 1;
        for (item& one : items_) RL_ASSERT(one.takers($) == 1);
    }

private:
    struct item {
        rl::var<int> takers;
    };

    void hold() {
        for (item& one : items_) {
            one.takers($) = 0;
            RL_ASSERT(queue_.push(&one));

            if (rl::rand(2) == 0) {
                const bool alone = gate_.is_closed();
                item* taken =
                    rl::rand(2) == 0 ? queue_.pop_oldest(alone) : queue_.pop_newest(alone);
                if (taken != nullptr) taken->takers($) += 1;
            }
            if (rl::rand(8) == 0) gate_.open();
            if (rl::rand(4) != 0) gate_.try_close();
            holder_.cross();
            holder_.cross();
        }
    }

    void steal() {
        if (!gate_.try_enter()) return;
        std::array<item*, capacity> loot{};
        const std::uint32_t count = queue_.take_oldest_half(
            [&](std::uint32_t offset, item* one) { loot.at(offset) = one; });
        gate_.leave();
        for (std::uint32_t i = 0; i < count; ++i) loot.at(i)->takers($) += 1;
    }

    void force() {
        gate_.try_force([] { static_cast<void>(detail::heavy_fence()); },
                        [this] { return holder_.is_soon_outside(1); });
    }

    static constexpr std::uint32_t capacity = 4;

    std::array<item, capacity> items_;
    detail::run_queue<item, capacity> queue_;
    detail::thief_gate gate_;
    detail::tenure holder_;
};

} // namespace
} // namespace gort::test

int main() {
    return gort::test::holds<gort::test::gated_queue>(200'000) ? 0 : 1;
}
