// Takes about 5 GB.
#include "support/process.hpp"
#include "support/support.hpp"

#include <fstream>
#include <iterator>

namespace gort::test {
namespace {

constexpr std::size_t million = 1'000'000;
std::atomic<std::size_t> started = 0;
std::atomic<std::size_t> woken = 0;

void park_a_million(const chan<unit>& gate) {
    run([&] {
        for (std::size_t i = 0; i < million; ++i) {
            go([gate] {
                ++started;
                gate.recv();
                ++woken;
            });
        }
    });
    while (started < million) sleep_for(10ms); // a census of so many is too dear to poll
    EXPECT_TRUE(eventually([] { return parked_goroutines() == million; }));

    std::ptrdiff_t limit = 65'530;
    std::ifstream("/proc/sys/vm/max_map_count") >> limit;
    std::ifstream maps("/proc/self/maps");
    EXPECT_LT(std::count(std::istreambuf_iterator<char>(maps), {}, '\n'), limit * 3 / 4)
        << "the rest of a program needs mappings too";
}

TEST(Million, ParkAtOnceAndAreWokenByOneGoroutine) {
    in_fresh_process([] {
        const chan<unit> gate;
        park_a_million(gate);
        run([&] { gate.close(); });
        EXPECT_TRUE(eventually([] { return woken == million; }, 4 * hang_limit));
    });
}

TEST(Million, ParkAtOnceWithMprotectGuards) {
    in_fresh_process([] {
        set_environment("GORT_STACK_GUARD", "mprotect");
        park_a_million(chan<unit>());
    });
}

} // namespace
} // namespace gort::test
