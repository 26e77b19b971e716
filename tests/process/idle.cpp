// An idle process costs next to nothing.
#include "support/process.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

TEST(Idle, ParkedGoroutinesAndAbandonedTimersCostNoProcessorTime) {
    in_fresh_process([] {
        const chan<unit> never;
        for (int i = 0; i < 10'000; ++i) {
            go([never, i] {
                if (i % 2 == 0) {
                    never.recv();
                } else {
                    select(on_recv(never), on_timeout(1h));
                }
            });
        }
        const ticker unread(100us);
        run([&] {
            unread.channel().recv();
            ticker(100us).channel().recv();
            select(on_recv(ticker(500us).channel()), on_timeout(100us));
        });
        crew().settle();

        const std::chrono::nanoseconds before = processor_time();
        std::this_thread::sleep_for(2s);
        const std::chrono::duration<double, std::milli> used = processor_time() - before;
        EXPECT_LT(used.count(), 5);
    });
}

} // namespace
} // namespace gort::test
