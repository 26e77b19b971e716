// What a trace says of what happened.
#include "recording.hpp"

#include <gort/net.hpp>

#include <unistd.h>

#include <set>

namespace gort::test {
namespace {

TEST(Trace, SaysWhoWokeWhomWhyAndWhere) {
    std::map<std::string, std::uint64_t> lines;
    const auto seen = record([&] {
        const chan<int> values;
        mutex lock;
        wait_group counted;
        cancel_scope scope = with_cancel(context());
        wait_group group;

        park_named(group, "by send", [&] { static_cast<void>(values.recv()); });
        values.send(1), lines["by send"] = __LINE__;
        park_named(group, "by receive", [&] { values.send(1); });
        static_cast<void>(values.recv()), lines["by receive"] = __LINE__;
        park_named(group, "by select", [&] { static_cast<void>(values.recv()); });
        static_cast<void>(select(on_send(values, 1))), lines["by select"] = __LINE__;
        park_named(group, "by close", [&] { static_cast<void>(values.recv()); });
        values.close(), lines["by close"] = __LINE__;

        lock.lock();
        park_named(group, "by unlock", [&] { const std::lock_guard hold(lock); });
        lock.unlock();
        park_named(group, "by cancel", [&] { static_cast<void>(sleep_for(scope, 1h)); });
        scope.cancel();
        counted.add(1);
        park_named(group, "by done", [&] { counted.wait(); });
        counted.done();
    });

    const std::map<std::string, std::pair<reason, wait_kind>> expected{
        {"by send", {reason::send, wait_kind::chan_recv}},
        {"by receive", {reason::receive, wait_kind::chan_send}},
        {"by select", {reason::select, wait_kind::chan_recv}},
        {"by close", {reason::close, wait_kind::chan_recv}},
        {"by unlock", {reason::lock, wait_kind::mutex}},
        {"by cancel", {reason::cancel, wait_kind::sleep}},
        {"by done", {reason::finish, wait_kind::wait_group}}};
    for (const auto& [name, cause] : expected) {
        const trace_event wake = seen->wake_of(name);
        EXPECT_EQ(std::pair(wake.reason, wake.wait), cause) << name;
        EXPECT_EQ(wake.goroutine, seen->id_of("body")) << name;
        EXPECT_NE(wake.site, 0U) << name;
    }
    for (const auto& [name, line] : lines)
        EXPECT_EQ(seen->line_of(seen->wake_of(name)), line) << name;
}

TEST(Trace, ShowsTimersAndTheNetwork) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const auto seen = record([&] {
        wait_group group;
        park_named(group, "reader", [&] { EXPECT_TRUE(net::wait_readable(ends[0])); });
        group.go({.name = "sleeper"}, [] { sleep_for(20ms); });
        const chan<unit> fired;
        const auto pending = after_func(1ms, [fired] { fired.close(); });
        static_cast<void>(fired.recv());
        EXPECT_EQ(write(ends[1], "x", 1), 1);
    });
    std::ranges::for_each(ends, close);

    EXPECT_EQ(seen->wake_of("reader").reason, reason::network);
    const trace_event alarm = seen->wake_of("sleeper");
    EXPECT_EQ(alarm.reason, reason::timer);
    for (const trace_event& start : seen->all(kind::start)) {
        if (start.subject != alarm.subject) continue;
        EXPECT_GE(alarm.time - start.time, 19'900'000);
    }
    const std::uint64_t callback = seen->all(kind::close).at(0).goroutine;
    EXPECT_EQ(std::ranges::count_if(seen->all(kind::start),
                                    [&](const trace_event& start) {
                                        return start.subject == callback && start.goroutine == 0;
                                    }),
              1);
}

TEST(Trace, FollowsABuffersFill) {
    std::uint64_t made_at = 0;
    const auto seen = record([&] {
        const chan<int> words(3);
        made_at = __LINE__ - 1;
        const chan<std::string> texts(1);
        for (int round = 0; round < 1000; ++round) { // long enough for the lock to take sides
            words.send(1);
            words.send(2);
            static_cast<void>(words.recv());
            static_cast<void>(words.try_recv());
        }
        texts.send("one");
        EXPECT_FALSE(texts.try_send("two"));
    });

    const trace_event made = seen->all(kind::channel).at(0);
    EXPECT_EQ(seen->line_of(made), made_at);
    EXPECT_EQ(made.capacity, 3U);
    std::string fills;
    for (const trace_event& one : seen->events) {
        if (one.kind != kind::send && one.kind != kind::receive) continue;
        fills += one.object == made.object ? std::to_string(one.fill) : "t";
    }
    std::string expected;
    for (int round = 0; round < 1000; ++round) expected += "1210";
    EXPECT_EQ(fills, expected + "t");
}

TEST(Trace, CountsEveryValueOfABusyProgram) {
    constexpr std::size_t producers = 3000;
    constexpr std::size_t each = 10;
    const auto seen = record([] {
        const chan<int> values(4);
        mutex lock;
        wait_group consumers;
        for (int i = 0; i < 4; ++i) {
            consumers.go([&] {
                for (std::optional<int> value = 0; value;) {
                    if (select(on_recv(values, value), on_timeout(10us)) == 1) continue;
                    const std::lock_guard hold(lock);
                    yield();
                }
            });
        }
        wait_group senders;
        for (std::size_t i = 0; i < producers; ++i) {
            senders.go([&] {
                for (std::size_t n = 0; n < each; ++n) values.send(1);
            });
        }
        senders.wait();
        values.close();
    });

    const auto count = [&](kind wanted) { return seen->all(wanted).size(); };
    const std::size_t both = count(kind::send_to_waiter) + count(kind::receive_from_waiter);
    EXPECT_EQ(count(kind::send) + both, producers * each);
    EXPECT_EQ(count(kind::receive) + both, producers * each);
    EXPECT_EQ(count(kind::start), producers + 5);
    EXPECT_NE(count(kind::yield), 0U);
}

TEST(Trace, ShowsAStolenGoroutine) {
    const int earlier = set_procs(2);
    const auto seen = record([] {
        std::atomic<int> ran{0};
        wait_group group;
        for (int i = 0; i < 10; ++i) {
            group.go([&] { ++ran; });
            while (ran == i) {
            }
        }
    });
    set_procs(earlier);
    const auto moves = seen->all(kind::move);
    EXPECT_NE(std::ranges::count(moves, reason::steal, &trace_event::reason), 0);
}

TEST(Trace, ShowsHandOversAndPreemption) {
    const int earlier = set_procs(1);
    const auto seen = record([] {
        std::array<int, 2> ends{};
        ASSERT_EQ(pipe(ends.data()), 0);
        std::atomic<bool> ran{false};
        wait_group group;
        group.go([&] { EXPECT_EQ(write(ends[1], "x", 1), 1); });
        char byte = 0;
        EXPECT_EQ(read(ends[0], &byte, 1), 1);
        group.wait();
        yield(); // returns with the processor, which the wait need not
        group.go([&] { ran = true; });
        while (!ran) {
        }
        std::ranges::for_each(ends, close);
    });
    set_procs(earlier);

    std::set<std::uint64_t> threads;
    for (const trace_event& one : seen->all(kind::run)) {
        if (one.goroutine == seen->id_of("body")) threads.insert(one.thread);
    }
    const trace_event retake = seen->all(kind::retake).at(0);
    EXPECT_EQ(retake.reason, reason::blocking_call);
    EXPECT_TRUE(threads.contains(retake.subject));
    EXPECT_TRUE(std::ranges::any_of(seen->events, [&](const trace_event& one) {
        // On a busy machine the signal can be so late that the monitor takes the processor itself.
        const bool of_body = one.kind == kind::retake ? threads.contains(one.subject)
                                                      : one.goroutine == seen->id_of("body");
        return one.reason == reason::preempt && of_body;
    }));
}

TEST(Trace, KeepsRegionsAndMarksWithTheirGoroutine) {
    const std::string long_text = std::string(longest_trace_text - 1, 'a') + "é";
    const auto seen = record([&] {
        const trace_region outer("outer");
        sleep_for(1ms);
        trace_mark(long_text);
        std::thread([] { trace_mark("<b>plain</b>"); }).join();
        for (int i = 0; i < 200; ++i) gort_trace_mark("mailed");
    });

    std::vector<std::string> expected{std::string(longest_trace_text - 1, 'a'), "<b>plain</b>"};
    expected.resize(202, "mailed");
    EXPECT_EQ(seen->marks(), expected);
    EXPECT_EQ(seen->all(kind::mark).at(1).goroutine, 0U);
    EXPECT_EQ(seen->all(kind::region_begin).at(0).text, "outer");
    EXPECT_EQ(seen->all(kind::region_end).at(0).goroutine, seen->id_of("body"));
}

TEST(Trace, LeavesSimulationsOut) {
    const auto seen = record([] {
        simulate([] {
            wait_group group;
            group.go({.name = "simulated"}, [] { trace_mark("simulated"); });
        });
    });
    EXPECT_TRUE(
        std::ranges::none_of(seen->events, [](auto& one) { return one.text == "simulated"; }));
}

} // namespace
} // namespace gort::test
