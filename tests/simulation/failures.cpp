// How a run fails, what it says, and what it leaves behind.
#include "support/process.hpp"
#include "support/support.hpp"

#include <csignal>

namespace gort::test {
namespace {

failure failure_of(const std::function<void()>& body, const simulate_options& options = {}) {
    try {
        simulate(options, body);
    } catch (const simulation_error& error) {
        EXPECT_EQ(error.what(), error.cause().report);
        return error.cause();
    }
    ADD_FAILURE() << "the run did not fail";
    return {};
}

std::string here(int lines_on, std::source_location site = std::source_location::current()) {
    return "failures.cpp:" + std::to_string(static_cast<int>(site.line()) + lines_on);
}

TEST(Failure, DeadlockNamesGoroutinesWaitsStepsAndTheWayToReplay) {
    const std::string lock_site = here(4);
    const std::string receive_site = here(6);
    const auto body = [] {
        mutex lock;
        lock.lock();
        go({.name = "rival"}, [&] { lock.lock(); });
        sleep_for(1500ms);
        chan<int>().recv();
    };
    const failure found = failure_of(body, {.seed = 77});
    EXPECT_EQ(found.kind, failure_kind::deadlock);
    EXPECT_EQ(found.seed, 77U);
    EXPECT_TRUE(mentions(found.report,
                         {"deadlock", "goroutine 2 \"rival\"", "waits for a mutex", "locks a mutex",
                          lock_site, "[1.5 s] goroutine 1 waits for a channel receive",
                          receive_site, "GORT_SEED=77", ".seed = 77"}));
}

TEST(Failure, ExceptionOfAnyGoroutineAndTypeIsKept) {
    const failure found = failure_of([] {
        go([] { throw std::range_error("too far"); });
        sleep_for(1h);
    });
    EXPECT_EQ(found.kind, failure_kind::exception);
    EXPECT_TRUE(mentions(found.report, {"goroutine 2 threw std::range_error: too far"}));
    EXPECT_THROW(std::rethrow_exception(found.exception), std::range_error);
    EXPECT_TRUE(mentions(failure_of([] { throw 7; }).report, {"goroutine 1 threw int"}));
    EXPECT_EQ(std::uncaught_exceptions(), 0);
    EXPECT_FALSE(std::current_exception());
}

TEST(Failure, CallersOwnExceptionSurvivesARun) {
    try {
        throw std::range_error("outer");
    } catch (const std::range_error&) {
        simulate([] { EXPECT_FALSE(std::current_exception()); });
        ASSERT_TRUE(std::current_exception());
        EXPECT_THROW(throw, std::range_error);
    }
}

TEST(Failure, GoroutineLeftAsleepIsALeakAndIsNeverUnwound) {
    bool unwound = false;
    const failure found = failure_of([&] {
        for (int i = 0; i < 50; ++i) {
            go([&] {
                const std::shared_ptr<void> local(nullptr, [&](void*) { unwound = true; });
                sleep_for(1s);
            });
        }
    });
    EXPECT_EQ(found.kind, failure_kind::leak);
    EXPECT_TRUE(mentions(found.report, {"waits for a sleep", "and 30 more"}));
    simulate([] { sleep_for(1h); });
    EXPECT_FALSE(unwound);
}

TEST(Failure, EndlessRunsMeetTheStepLimit) {
    const std::vector<std::function<void()>> bodies{[] {
                                                        while (true) yield();
                                                    },
                                                    [] {
                                                        while (true) sleep_for(1s);
                                                    },
                                                    [] {
                                                        while (!chan<int>().try_recv()) {
                                                        }
                                                    }};
    for (const auto& body : bodies) {
        const failure found = failure_of(body, {.max_steps = 500});
        EXPECT_EQ(found.kind, failure_kind::step_limit);
        EXPECT_TRUE(mentions(found.report, {"500 steps", ".max_steps = 500"}));
    }
}

TEST(Failure, ThingsFromOutsideAreRefusedByName) {
    const chan<int> channel(1);
    timer alarm;
    auto callback = after_func(1h, [] {});
    const cancel_scope scope = with_cancel({});
    const auto from_earlier_run = simulate([] { return chan<int>(1); });
    const std::vector<std::pair<std::string, std::function<void()>>> uses{
        {"a channel", [&] { channel.send(1); }},
        {"a channel", [&] { channel.close(); }},
        {"a channel", [&] { select(on_recv(channel), otherwise()); }},
        {"a channel", [&] { from_earlier_run.send(1); }},
        {"a timer", [&] { alarm.reset(1s); }},
        {"a timer", [&] { callback.stop(); }},
        {"a context", [&] { const cancel_scope child = with_timeout(scope, 1s); }},
        {"a context", [&] { static_cast<void>(chan<int>().recv(scope)); }}};
    for (const auto& [name, use] : uses) {
        const failure found = failure_of(use);
        EXPECT_EQ(found.kind, failure_kind::outside);
        EXPECT_TRUE(mentions(found.report, {"used " + name + " from outside the simulation"}));
    }
    channel.send(2);
    EXPECT_EQ(channel.recv(), 2);
    EXPECT_TRUE(callback.stop());
}

TEST(Failure, SoIsAWakeUpFromOutside) {
    const failure found = failure_of([] {
        const chan<int> inner;
        go([inner] { inner.recv(); });
        wait_until_blocked();
        std::jthread([inner] { EXPECT_TRUE(inner.try_send(1)); }).join();
        yield();
    });
    EXPECT_TRUE(mentions(found.report, {"goroutine 2", "woken from outside"}));
}

TEST(Failure, AbandonedWaitersLeaveOutsideObjectsUsable) {
    mutex lock;
    mutex guard;
    condition_variable changed;
    semaphore units(3);
    wait_group group;
    lock.lock();
    units.acquire(2);
    const chan<int>* escaped = nullptr;
    failure_of([&] {
        const chan<int> inner;
        escaped = &inner;
        group.go([&] { lock.lock(); });
        group.go([&] { units.acquire(3); });
        group.go([&] {
            guard.lock();
            changed.wait(guard);
        });
        inner.recv();
    });
    group.wait();
    lock.unlock();
    EXPECT_TRUE(lock.try_lock());
    lock.unlock();
    EXPECT_TRUE(units.try_acquire(1));
    EXPECT_EQ(error_of(escaped->try_send(1)), errc::would_block);

    crew party;
    party.park([&] {
        const lock_guard hold(guard);
        changed.wait(guard);
    });
    changed.notify_one();
}

TEST(Failure, OneThatEndsTheProcessStillGivesItsSeed) {
    expect_ending({is_fatal, {"not locked", "GORT_SEED=41"}},
                  [] { simulate({.seed = 41}, [] { mutex().unlock(); }); });
    expect_ending({is_fatal, {"GORT_SEED=42"}},
                  [] { simulate({.seed = 42}, [] { return std::raise(SIGSEGV); }); });
}

void lose_an_update() {
    mutex lock;
    int total = 0;
    wait_group group;
    for (int i = 0; i < 2; ++i) {
        group.go([&] {
            lock.lock();
            const int seen = total;
            lock.unlock();
            const lock_guard hold(lock);
            total = seen + 1;
        });
    }
    group.wait();
    if (total != 2) throw std::logic_error("lost");
}

/// The steps, without the places of the calls that started the runs.
std::string steps_of(const failure& found) {
    const std::size_t start = found.report.find("goroutine 2 begins");
    return found.report.substr(start, found.report.find("throws") - start);
}

TEST(Explore, FailureReplaysFromItsSeedInTheOptionsOrTheEnvironment) {
    failure found;
    std::uint64_t first = 0; // a seed that passes
    while (found.runs == 1 && ++first < 100) {
        found = explore({.seed = first}, lose_an_update).value_or(failure());
    }
    ASSERT_GT(found.runs, 1U);
    EXPECT_EQ(steps_of(failure_of(lose_an_update, {.seed = found.seed})), steps_of(found));
    in_fresh_process([&] {
        set_environment("GORT_SEED", (std::to_string(found.seed) + "\r\n").c_str());
        EXPECT_EQ(steps_of(failure_of(lose_an_update)), steps_of(found));
        EXPECT_EQ(explore({.seed = first}, lose_an_update).value_or(found).runs, 1U);
        set_environment("GORT_SEED", "0x7");
        EXPECT_TRUE(mentions(message_of<std::invalid_argument>([] { simulate([] {}); }),
                             {"GORT_SEED", "0x7"}));
    });
}

TEST(Explore, MakesAsManyRunsAsAskedAndStopsAtAFailedCheck) {
    std::size_t runs = 0;
    EXPECT_FALSE(explore({.runs = 25}, [&] { ++runs; }));
    EXPECT_EQ(runs, 25U);
    const failure found =
        explore({.has_failed = [&] { return runs == 30; }}, [&] { ++runs; }).value_or(failure());
    EXPECT_EQ(found.kind, failure_kind::check);
    EXPECT_EQ(found.runs, 5U);
    EXPECT_THROW(static_cast<void>(explore({.runs = 0}, [] {})), std::invalid_argument);
}

// A fair coin at each step would need about 2^100 runs.
TEST(Explore, ReachesOrdersInWhichOneGoroutineIsFarBehind) {
    EXPECT_TRUE(explore({.runs = 200}, [] {
        mutex lock;
        int progress = 0;
        wait_group group;
        group.go([&] {
            if (progress == 50) throw std::logic_error("too late");
        });
        for (int i = 0; i < 50; ++i) {
            const lock_guard hold(lock);
            ++progress;
        }
    }));
}

TEST(Explore, LoopsThatPollAreNotAccused) {
    EXPECT_FALSE(explore([] {
        const chan<int> first(1);
        go([first] { first.send(1); });
        while (!first.try_recv()) {
        }
    }));
}

TEST(Simulate, ReturnsValuesAndCopesWithManyGoroutinesAndALargeFrame) {
    const auto sum = simulate([] {
        std::array<volatile char, 1 << 20> large;
        large[0] = 1;
        auto total = std::make_unique<int>(large[0]);
        wait_group group;
        for (int i = 0; i < 10'000; ++i) {
            group.go([&] {
                sleep_for(1h);
                ++*total;
            });
        }
        group.wait();
        return total;
    });
    EXPECT_EQ(*sum, 10'001);
}

} // namespace
} // namespace gort::test
