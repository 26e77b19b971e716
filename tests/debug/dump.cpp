#include "debug/landmarks.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

#include <poll.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <sstream>

namespace gort::test {
namespace {

std::string dump() {
    std::ostringstream text;
    dump_goroutines(text);
    return text.str();
}

/// The paragraph that contains `key`, or nothing.
std::string entry_with(const std::string& text, const std::string& key) {
    const std::size_t place = text.find(key);
    if (place == std::string::npos) return {};
    const std::size_t start = text.rfind("\n\n", place);
    return text.substr(start, text.find("\n\n", place) - start);
}

testing::AssertionResult comes_to_show(const std::string& key,
                                       const std::vector<std::string>& parts) {
    std::string entry;
    static_cast<void>(eventually([&] { return mentions(entry = entry_with(dump(), key), parts); }));
    return mentions(entry, parts);
}

std::string line(int number) {
    return "dump.cpp:" + std::to_string(number);
}

TEST(Dump, StartsNothing) {
    in_fresh_process([] {
        EXPECT_EQ(dump(), "gort: 0 goroutines\n");
        struct sigaction present{};
        ::sigaction(SIGURG, nullptr, &present);
        EXPECT_EQ(present.sa_handler, SIG_DFL);
    });
}

TEST(Dump, SaysWhoWaitsForWhatAndWhere) {
    mutex lock;
    std::ostringstream address;
    address << &lock;
    wait_group group;
    const std::lock_guard hold(lock);
    const int first = __LINE__ + 2;
    const auto take = [&] {
        lock.lock();
        lock.unlock();
    };
    run([&] { group.go({.name = "taker"}, landmark::outer, take); });
    EXPECT_TRUE(comes_to_show("\"taker\"", {"waiting for a mutex on " + address.str() + " for ",
                                            line(first) + "\n", line(first + 3) + " by goroutine ",
                                            "landmark::inner(", "landmark::outer("}));
    EXPECT_FALSE(dump().contains("gort::detail::run_goroutines"));
}

TEST(Dump, CountsAWaitFromItsOwnStart) {
    const chan<unit> wake;
    wait_group group;
    const close_guard release(wake);
    group.go({.name = "patient"}, [&] {
        while (wake.recv()) {
        }
    });
    const auto waited = [] {
        const std::string entry = entry_with(dump(), "\"patient\": waiting");
        const std::size_t end = std::min(entry.find(" ms\n"), entry.find(" s\n"));
        if (end == std::string::npos) return 0ms;
        const double number = std::stod(entry.substr(entry.rfind(' ', end - 1)));
        return std::chrono::milliseconds(
            std::lround(entry[end + 1] == 's' ? number * 1000 : number));
    };
    ASSERT_TRUE(eventually([&] { return waited() >= 200ms; }));
    const clock::time_point woken = clock::now();
    wake.send({});
    crew().settle();
    const auto second_wait = waited();
    EXPECT_LE(second_wait, clock::now() - woken + 1ms);
}

TEST(Dump, GroupsIdenticalStacksOnly) {
    constexpr int leaked = 20'000;
    const chan<unit> never;
    wait_group group;
    const close_guard release(never);
    for (int i = 0; i < leaked + 2; ++i) {
        group.go(i % (leaked / 2) == 7 ? landmark::other : landmark::outer, [&] { never.recv(); });
    }
    crew().settle();
    const std::string text = dump();
    EXPECT_TRUE(mentions(entry_with(text, "landmark::outer"),
                         {"\n20000 goroutines: waiting for a channel receive", "and 19995 more"}));
    EXPECT_TRUE(mentions(entry_with(text, "landmark::other"), {"\n2 goroutines: waiting"}));
    EXPECT_LT(text.size(), 10'000U);
}

TEST(Dump, ShowsItsCallerEvenOnTheSmallestStack) {
    std::string text;
    run({.name = "asker", .stack_size = min_stack_size},
        [&] { landmark::outer([&] { text = dump(); }); });
    EXPECT_TRUE(mentions(entry_with(text, "\"asker\""), {"running", "landmark::outer"}));
}

TEST(Dump, ShowsAThreadThatWaits) {
    const chan<unit> never;
    const std::jthread waiting(landmark::outer, [&] { never.recv(); });
    const close_guard release(never);
    EXPECT_TRUE(comes_to_show("thread ", {"waiting for a channel receive", "landmark::outer"}));
}

TEST(Dump, ShowsTheStackOfAGoroutineThatComputes) {
    std::atomic<bool> stop = false;
    wait_group group;
    group.go({.name = "spinner"}, landmark::outer, [&] {
        while (!stop) {
        }
    });
    EXPECT_TRUE(comes_to_show("\"spinner\"", {"running", "landmark::outer"}));
    stop = true;
}

TEST(Dump, ShowsBlockedGoroutinesAndInterruptsNone) {
    std::array<int, 2> ends{};
    ASSERT_EQ(::pipe(ends.data()), 0);
    wait_group group;
    group.go({.name = "reader"}, landmark::outer, [&] {
        char byte = 0;
        EXPECT_EQ(::read(ends[0], &byte, 1), 0);
    });
    group.go({.name = "poller"}, [&] {
        pollfd watched{ends[0], POLLIN, 0};
        EXPECT_EQ(::poll(&watched, 1, -1), 1);
    });
    EXPECT_TRUE(comes_to_show("\"reader\"", {"blocked in system call", "landmark::outer"}));
    EXPECT_TRUE(comes_to_show("\"poller\"", {"blocked in system call", "poll"}));
    ::close(ends[1]);
    group.wait();
    ::close(ends[0]);
}

// Each is seen in a call that a signal would not disturb, and a moment later is in one that it
// would.
TEST(Dump, InterruptsNoCallThatFollowsABriefWait) {
    std::atomic<bool> stop = false;
    std::mutex turn;
    wait_group group;
    for (int i = 0; i < 6; ++i) {
        group.go([&] {
            for (const timespec moment{0, 20'000}; !stop; yield()) {
                const std::lock_guard hold(turn);
                EXPECT_EQ(::nanosleep(&moment, nullptr), 0);
            }
        });
    }
    for (const auto end = clock::now() + 500ms; clock::now() < end;) dump();
    stop = true;
}

TEST(Dump, IsSafeOnABusyProgram) {
    std::atomic<bool> stop = false;
    wait_group group;
    for (int i = 0; i < 4; ++i) {
        group.go([&stop] {
            const std::string name(40, 'n'); // on the heap
            while (!stop) {
                const chan<int> values;
                wait_group pair;
                pair.go({.name = name, .stack_size = min_stack_size}, landmark::outer, [&] {
                    for (int value = 0; value < 20; ++value) values.send(value);
                });
                int sum = 0;
                for (int value = 0; value < 20; ++value) {
                    select(on_recv(values, [&](auto got) { sum += *got; }));
                }
                EXPECT_EQ(sum, 190);
            }
        });
    }
    const auto dump_often = [] {
        for (int round = 0; round < 40; ++round) EXPECT_TRUE(dump().starts_with("gort: "));
    };
    const std::jthread rival(dump_often);
    run(dump_often);
    stop = true;
}

TEST(DumpOnSignal, PrintsAndLetsTheProgramGoOn) {
    expect_ending({testing::KilledBySignal(SIGQUIT), {}}, [] {
        static_cast<void>(std::signal(SIGQUIT, SIG_DFL));
        std::array<int, 2> ends{};
        ASSERT_EQ(::pipe(ends.data()), 0);
        go({.name = "sleeper"}, [] { sleep_for(1h); });
        {
            const dump_on_signal binding;
            const int error_output = ::dup(STDERR_FILENO);
            ::dup2(ends[1], STDERR_FILENO);
            static_cast<void>(std::raise(SIGQUIT));
            std::string text(4096, '\0');
            const ssize_t length = ::read(ends[0], text.data(), text.size());
            ::dup2(error_output, STDERR_FILENO);
            ASSERT_GT(length, 0);
            ASSERT_TRUE(mentions(text, {"gort: 1 goroutine\n", "\"sleeper\""}));
        }
        static_cast<void>(std::raise(SIGQUIT));
    });
    EXPECT_THROW(const dump_on_signal refused{SIGKILL}, std::invalid_argument);
}

} // namespace
} // namespace gort::test
