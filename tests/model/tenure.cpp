// The monitor and a worker never use a processor at once, and it is never left with neither.
//
// The processor is a plain variable, so Relacy reports any use that is not ordered. The monitor
// gives it back after each theft, so that it also meets a worker that is taking one up.
#include "sched/tenure.hpp"

#include "check.hpp"

namespace gort::test {
namespace {

using detail::atomic;
using detail::attention;
using detail::relaxed;

class hand_over : public rl::test_suite<hand_over, 2> {
public:
    void before() {

        detail::has_heavy_fence = rl::rand(2) == 0;
        if (!detail::has_heavy_fence) worker_.alerts.store(attention::self_fenced, relaxed);
    }

    void thread(unsigned index) { index == 0 ? work() : watch(); }

    void after() {
        const bool worker_has_it = (worker_.alerts.load(relaxed) & attention::lost) == 0;
        RL_ASSERT(worker_has_it != idle_.load(relaxed));
        RL_ASSERT(uses_($) == worker_uses_ + thefts_);
    }

private:
    void work() {
        for (int call = 0; call < 3; ++call) {
            worker_.cross();
            worker_.cross();
            if (worker_.alerts.load(relaxed) != 0 &&
                (worker_.heed_alerts() & attention::lost) != 0) {
                if (!idle_.exchange(false, detail::acquire)) continue;
                worker_.alerts.fetch_and(~attention::lost, relaxed);
                held_.store(true, relaxed);
            }
            uses_($) += 1;
            ++worker_uses_;
        }
        worker_.cross();
    }

    void watch() {
        for (int tick = 0; tick < 3; ++tick) {
            if (!worker_.try_take(0, [this] { return held_.load(relaxed); })) continue;
            held_.store(false, relaxed);
            uses_($) += 1;
            ++thefts_;
            idle_.store(true, detail::release_order);
        }
    }

    detail::tenure worker_;
    atomic<bool> held_{true};
    atomic<bool> idle_{false};
    rl::var<int> uses_ = 0;
    int worker_uses_ = 0;
    int thefts_ = 0;
};

} // namespace
} // namespace gort::test

int main() {
    return gort::test::holds<gort::test::hand_over>(300'000) ? 0 : 1;
}
