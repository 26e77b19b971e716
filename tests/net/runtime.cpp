// The poller's place in the scheduler and in the process.
#include "sockets.hpp"
#include "support/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace gort::test {
namespace {

void exchange(const link& ends, int rounds) {
    wait_group partners;
    partners.go([&] {
        for (int i = 0; i < rounds; ++i) must(ends.far.write(read_text(ends.far)));
    });
    for (int i = 0; i < rounds; ++i) {
        must(ends.near.write("x"));
        EXPECT_EQ(read_text(ends.near), "x");
    }
}

int inheritable_descriptors() {
    int count = 0;
    for (int number = 0; number < 256; ++number) count += fcntl(number, F_GETFD) == 0 ? 1 : 0;
    return count;
}

TEST(Poller, BusyGoroutinesStarveNoSocket) {
    const link ends = tcp_link();
    const std::array<void (*)(), 3> pastimes{[] {}, [] { yield(); }, [] { run([] {}); }};
    for (const auto pastime : pastimes) {
        std::atomic<bool> over = false;
        std::atomic<int> begun = 0;
        wait_group busy;
        for (int i = 0; i < procs(); ++i) {
            busy.go([&] {
                for (++begun; !over;) pastime();
            });
        }
        EXPECT_TRUE(eventually([&] { return begun == procs(); }));
        exchange(ends, 10);
        over = true;
    }
}

// The worker that was watching is the one that blocks.
TEST(Poller, IsWatchedWhileAGoroutineBlocks) {
    const link ends = tcp_link();
    std::atomic<bool> over = false;
    wait_group partners;
    partners.go([&] { blocking([&] { over.wait(false); }); });
    for (int i = 0; i < 5; ++i) {
        sleep_for(2ms);
        exchange(ends, 1);
    }
    over = true;
    over.notify_all();
}

TEST(Poller, SharesItsSleepWithTimersAndNewWork) {
    const link ends = tcp_link();
    crew partners;
    partners.park([&] { EXPECT_EQ(read_text(ends.far), "end"); });
    for (int i = 0; i < 300; ++i) {
        const auto length = i % 100 == 0 ? 15ms : std::chrono::microseconds(i);
        run([&] {
            const auto start = clock::now();
            sleep_for(length);
            EXPECT_GE(clock::now() - start, length);
        });
    }
    must(ends.near.write("end"));
}

TEST(Poller, OutOfDescriptorsNeitherSpinsNorEndsAccepting) {
    const auto body = [] {
        const net::listener door = listen_on_loopback();
        const net::connection client = dial_to(door);
        rlimit usual{};
        getrlimit(RLIMIT_NOFILE, &usual);
        const rlimit none{0, usual.rlim_max};
        setrlimit(RLIMIT_NOFILE, &none);
        wait_group server;
        server.go([&] { must(must(door.accept()).write("at last")); });
        const auto used = processor_time();
        sleep_for(300ms);
        const bool spun = processor_time() - used > 150ms;
        setrlimit(RLIMIT_NOFILE, &usual);
        std::_Exit(read_text(client) == "at last" && !spun ? 0 : 1);
    };
    expect_ending({testing::ExitedWithCode(0), {"cannot accept", "Too many open files"}}, body);
}

TEST(Poller, ShutdownLeavesNoDescriptorAndSocketsSurviveIt) {
    in_fresh_process([] {
        const std::size_t at_first = open_descriptors();
        const int inheritable_at_first = inheritable_descriptors();
        for (int round = 0; round < 3; ++round) {
            const link ends = tcp_link();
            exchange(ends, 3);
            EXPECT_EQ(inheritable_descriptors(), inheritable_at_first);
            shutdown();
            EXPECT_EQ(open_descriptors(), at_first + 2);

            // No goroutine restarts the runtime here; the wait must.
            std::thread waiting([&] { EXPECT_EQ(read_text(ends.far), "again"); });
            std::this_thread::sleep_for(2ms);
            if (round == 1) shutdown();
            must(ends.near.write("again"));
            waiting.join();
            exchange(ends, 3);
        }
        shutdown();
        EXPECT_EQ(open_descriptors(), at_first);
    });
}

TEST(Poller, CostsAProgramWithoutSocketsNoDescriptor) {
    in_fresh_process([] {
        const std::size_t at_first = open_descriptors();
        run([] { sleep_for(1ms); });
        EXPECT_TRUE(eventually([&] { return open_descriptors() == at_first; }));
    });
}

} // namespace
} // namespace gort::test
