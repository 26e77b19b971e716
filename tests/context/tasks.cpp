// Task groups and tasks.
#include "support/process.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

result<void> until_cancelled(const context& stop) {
    return sleep_for(stop, 1h);
}

void fail_with(const char* message) {
    throw std::runtime_error(message);
}

std::string failure_of(const std::function<void(task_group&)>& body, const context& parent = {}) {
    return message_of<std::exception>([&] { with_tasks(parent, body); });
}

/// Notes the most that were ever inside at once.
class occupancy {
public:
    void visit() {
        const int inside = ++inside_;
        for (int most = most_; most < inside && !most_.compare_exchange_weak(most, inside);) {
        }
        yield();
        --inside_;
        ++visits_;
    }
    [[nodiscard]] int most() const { return most_; }
    [[nodiscard]] int visits() const { return visits_; }

private:
    std::atomic<int> inside_{0};
    std::atomic<int> most_{0};
    std::atomic<int> visits_{0};
};

TEST_FROM_ALL(TaskGroup, JoinsAndThenCancels) {
    const auto capture = std::make_shared<int>(0);
    context shared;
    const int answer = with_tasks({}, [&](task_group& group) {
        shared = group.context();
        group.go([capture, box = std::make_unique<int>(7)] { *capture = *box; });
        group.go({.name = "named", .stack_size = 1 << 20},
                 [](context stop) { return sleep_for(stop, 1ms); });
        return 42;
    });
    EXPECT_EQ(answer, 42);
    EXPECT_EQ(*capture, 7);
    EXPECT_EQ(capture.use_count(), 1);
    EXPECT_EQ(shared.err(), errc::cancelled);
}

TEST_FROM_ALL(TaskGroup, FirstFailureCancelsTheRestAndIsThrown) {
    EXPECT_EQ(failure_of([](task_group& group) {
                  group.go(until_cancelled);
                  group.go([](const context& stop) {
                      stop.done().recv();
                      EXPECT_EQ(message_of<std::exception>([&] { stop.throw_if_done(); }), "first");
                      fail_with("second");
                  });
                  group.go([] { fail_with("first"); });
              }),
              "first");
    EXPECT_EQ(failure_of([](task_group& group) {
                  group.go([]() -> result<void> { return std::unexpected(errc::closed); });
              }),
              "closed");
}

TEST_FROM_ALL(TaskGroup, ABodyThatFailsCancelsAndJoins) {
    EXPECT_EQ(failure_of([](task_group& group) {
                  group.go(until_cancelled);
                  fail_with("body");
              }),
              "body");
    EXPECT_EQ(failure_of([](task_group& group) {
                  group.go([] { fail_with("task"); });
                  until_cancelled(group.context()).value();
              }),
              "task");
    const result<int> returned = with_tasks({}, [](task_group& group) -> result<int> {
        group.go(until_cancelled);
        return std::unexpected(errc::closed);
    });
    EXPECT_EQ(error_of(returned), errc::closed);
}

TEST_FROM_ALL(TaskGroup, OwnCancelIsNoFailureButTheParentsIs) {
    with_tasks({}, [](task_group& group) {
        group.go(until_cancelled);
        group.go([](const context& stop) { until_cancelled(stop).value(); });
        group.go([](const context& stop) {
            stop.done().recv();
            stop.throw_if_done();
        });
        group.cancel();
    });
    EXPECT_EQ(
        failure_of([](task_group& group) { group.go(until_cancelled); }, with_timeout({}, 1ms)),
        "deadline exceeded");
    EXPECT_EQ(failure_of(
                  [](task_group& group) {
                      EXPECT_FALSE(group.spawn(until_cancelled).get());
                      group.go([] { fail_with("cleaning up"); });
                  },
                  with_timeout({}, 0s)),
              "cleaning up");
}

TEST_FROM_ALL(TaskGroup, DestructorCancelsAndJoins) {
    bool ended = false;
    {
        task_group group;
        group.go([&](const context& stop) {
            const result<void> outcome = until_cancelled(stop);
            ended = true;
            return outcome;
        });
        EXPECT_EQ(error_of(group.wait(with_timeout({}, 1ms))), errc::deadline_exceeded);
        EXPECT_FALSE(group.context().err());
    }
    EXPECT_TRUE(ended);
}

TEST(TaskGroup, AFailureThatNoOneSawIsFatal) {
    expect_ending({is_fatal, {"tasks.cpp", "no wait()", "overlooked"}}, [] {
        task_group group;
        group.go([] { fail_with("overlooked"); });
    });
}

TEST(TaskGroup, AnUnseenFailureIsNamedWhateverItsType) {
    const auto overlook = [](auto thrown) {
        task_group group;
        group.go([thrown] { std::rethrow_exception(std::make_exception_ptr(thrown)); });
    };
    expect_ending({is_fatal, {"no wait(): std::range_error: too far\n"}},
                  [&] { overlook(std::range_error("too far")); });
    expect_ending({is_fatal, {"no wait(): char const*: mere text\n"}},
                  [&] { overlook("mere text"); });
    expect_ending({is_fatal, {"no wait(): int\n"}}, [&] { overlook(7); });
}

TEST(TaskGroup, AFailureIsPrintedWhileAnotherExceptionIsOnItsWay) {
    expect_ending({testing::ExitedWithCode(0), {"overlooked"}}, [] {
        const std::string caught = message_of<std::exception>([] {
            task_group group;
            group.go([] { fail_with("overlooked"); });
            fail_with("outer");
        });
        std::_Exit(caught == "outer" ? 0 : 1);
    });
}

TEST_FROM_ALL(TaskGroup, LimitHoldsForSeveralSubmitters) {
    occupancy room;
    task_group group;
    group.set_limit(3);
    crew submitters;
    for (int i = 0; i < 3; ++i) {
        submitters.start([&] {
            for (int j = 0; j < 200; ++j) group.go([&] { room.visit(); });
        });
    }
    submitters.join();
    group.wait();
    EXPECT_EQ(room.visits(), 600);
    EXPECT_LE(room.most(), 3);
}

TEST_FROM_ALL(TaskGroup, AtTheLimitGoWaitsAndTryGoRefuses) {
    const chan<unit> gate;
    task_group group;
    group.set_limit(0);
    auto kept = [box = std::make_unique<int>(1)] { EXPECT_TRUE(box); };
    EXPECT_FALSE(group.try_go(std::move(kept)));
    crew submitter;
    submitter.park([&] { group.go([&] { gate.recv(); }); });
    group.set_limit(1);
    submitter.join();
    EXPECT_FALSE(group.try_go(std::move(kept)));
    EXPECT_THROW(group.set_limit(2), std::logic_error);
    EXPECT_THROW(group.go({.stack_size = 1}, [] {}), std::invalid_argument);
    gate.close();
    group.wait();
    EXPECT_TRUE(group.try_go(std::move(kept)));
}

void crawl(task_group& group, occupancy& room, int depth) {
    room.visit();
    for (int i = 0; depth != 0 && i < 2; ++i)
        group.go([&, depth] { crawl(group, room, depth - 1); });
}

int fibonacci(task_group& group, int n) {
    if (n < 2) return n;
    const task<int> left = group.spawn([&, n] { return fibonacci(group, n - 1); });
    const task<int> right = group.spawn([&, n] { return fibonacci(group, n - 2); });
    return right.get() + left.get();
}

TEST_FROM_ALL(TaskGroup, TasksStartAndAwaitTasksUnderAnyLimit) {
    for (const int limit : {1, 3, -1}) {
        occupancy room;
        with_tasks({}, [&](task_group& group) {
            group.set_limit(limit);
            group.go([&] { crawl(group, room, 8); });
            EXPECT_EQ(group.spawn([&] { return fibonacci(group, 12); }).get(), 144);
        });
        EXPECT_EQ(room.visits(), 511);
        EXPECT_TRUE(limit < 0 || room.most() <= limit);
    }
}

TEST_FROM_ALL(Task, GivesItsValueOnceAndMayOutliveItsGroup) {
    const task<std::unique_ptr<int>> boxed = with_tasks(
        {}, [](task_group& group) { return group.spawn([] { return std::make_unique<int>(3); }); });
    EXPECT_TRUE(boxed.ready());
    EXPECT_EQ(*boxed.get(with_timeout({}, 0s)).value(), 3);
    EXPECT_THROW(boxed.get(), std::logic_error);
    EXPECT_THROW(task<void>().get(), std::logic_error);
}

TEST_FROM_ALL(Task, AFailureThatGetReportedHasBeenSeen) {
    task_group group;
    const task<void> doomed = group.spawn([] { fail_with("seen"); });
    EXPECT_EQ(message_of<std::exception>([&] { doomed.get(); }), "seen");
    EXPECT_TRUE(group.context().err());
}

TEST_FROM_ALL(Task, IsACaseOfSelect) {
    task_group group;
    const task<result<void>> slow = group.spawn(until_cancelled);
    const task<int> quick = group.spawn([] { return 5; });
    EXPECT_EQ(select(on_done(slow, [] { return 0; }), on_done(task<int>(), [] { return 0; }),
                     on_done(quick, [&] { return quick.get(); })),
              5);
    EXPECT_FALSE(slow.ready());
    EXPECT_EQ(error_of(slow.get(with_timeout({}, 1ms))), errc::deadline_exceeded);
}

TEST_FROM_ALL(CancelRace, TaskValueIsTakenExactlyOnce) {
    task_group group;
    for (int number = 0; number < 200; ++number) {
        const cancel_scope limit = with_cancel({});
        crew canceller;
        const task<std::unique_ptr<int>> made =
            group.spawn([=] { return std::make_unique<int>(number); });
        canceller.start([&] { limit.cancel(); });
        const result<std::unique_ptr<int>> got = made.get(limit);
        ASSERT_EQ(got ? **got : *made.get(), number);
    }
}

} // namespace
} // namespace gort::test
