// Memory goes back to the system after a burst.
#include "support/process.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

std::size_t footprint() {
    return memory_figure("VmRSS") + memory_figure("VmPTE");
}

/// Parks many goroutines, and ends all but `stragglers` in a hundred.
void expect_memory_back(int stragglers) {
    with_each_guard_method([&](const auto& choose) {
        in_fresh_process([&] {
            choose();
            run([] {});
            const std::size_t before = footprint();
            const chan<unit> soon;
            const chan<unit> late;
            wait_group group;
            const close_guard closing(late);
            for (int i = 0; i < 50'000; ++i) {
                group.go([gate = i % 100 < stragglers ? &late : &soon] { gate->recv(); });
            }
            crew().settle();
            const std::size_t taken = footprint() - before;
            soon.close();
            // Sleeps as a plain thread, so that nothing but gort's own upkeep runs.
            EXPECT_TRUE(eventually([&] { return footprint() <= before + (taken / 10); }, 10s))
                << footprint() - before << " of " << taken << " bytes are still held";
        });
    });
}

TEST(Memory, GoesBackAfterABurst) {
    expect_memory_back(0);
}

TEST(Memory, GoesBackAroundStragglers) {
    expect_memory_back(1);
}

} // namespace
} // namespace gort::test
