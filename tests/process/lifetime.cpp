// How a process starts and ends: its settings, fatal errors, and goroutines that never finish.
#include "support/process.hpp"
#include "support/support.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <cstdlib>
#include <iostream>

namespace gort::test {
namespace {

TEST(Settings, ProcsFollowsTheEnvironment) {
    for (const int count : {1, 3, max_procs}) {
        in_fresh_process([count] {
            set_environment("GORT_PROCS", std::to_string(count).c_str());
            EXPECT_EQ(procs(), count);
            EXPECT_EQ(run(procs), count);
        });
    }
}

TEST(Settings, ProcsDefaultsToTheUsableCores) {
    in_fresh_process([] {
        ::unsetenv("GORT_PROCS");
        cpu_set_t only_this_core{};
        CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &only_this_core);
        ASSERT_EQ(::sched_setaffinity(0, sizeof only_this_core, &only_this_core), 0);
        EXPECT_EQ(procs(), 1);
    });
}

void expect_rejection(const char* variable, const char* setting) {
    in_fresh_process([=] {
        set_environment(variable, setting);
        auto box = std::make_unique<int>();
        for (int attempt = 0; attempt < 2; ++attempt) {
            const auto start = [&] { go([](std::unique_ptr<int>) {}, std::move(box)); };
            EXPECT_TRUE(mentions(message_of<std::invalid_argument>(start), {variable, setting}));
            EXPECT_TRUE(box);
        }
    });
}

TEST(Settings, MalformedProcsIsRejectedByName) {
    for (const char* setting : {"0", "-2", "two", "2x", "2.5", "1025", "99999999999999999999"}) {
        expect_rejection("GORT_PROCS", setting);
    }
    in_fresh_process([] {
        set_environment("GORT_PROCS", "two");
        EXPECT_THROW(procs(), std::invalid_argument);
    });
}

TEST(Settings, MalformedGuardMethodIsRejectedByName) {
    expect_rejection("GORT_STACK_GUARD", "none");
}

TEST(Fatal, UncaughtExceptionEndsTheProcessBeforeAWaitReturns) {
    const std::string site = "lifetime.cpp:" + std::to_string(__LINE__ + 3);
    expect_ending({is_fatal, {"the-thrower", site, "disk on fire"}, "outran"}, [] {
        wait_group group;
        group.go({.name = "the-thrower"}, [] { throw std::runtime_error("disk on fire"); });
        group.wait();
        std::cerr << "the wait outran the crash\n";
    });
}

TEST(Fatal, SoDoesOneOfAnyTypeFromATimersCallback) {
    expect_ending({is_fatal, {"exception"}}, [] {
        after_func(0s, [] { throw 7; });
        sleep_for(hang_limit);
    });
}

TEST(Fatal, RunningOutOfAddressSpaceNamesTheLimit) {
    constexpr rlim_t bytes = 2'000'000'000;
    with_each_guard_method([](const auto& choose) {
        expect_ending({is_fatal, {"address space", "RLIMIT_AS", std::to_string(bytes)}}, [&] {
            choose();
            set_environment("GORT_PROCS", "2");
            const rlimit limit{bytes, bytes};
            ASSERT_EQ(::setrlimit(RLIMIT_AS, &limit), 0);
            const chan<unit> never;
            for (int i = 0; i < 20'000; ++i) go([never] { never.recv(); });
            crew().settle();
        });
    });
}

TEST(Exit, NeitherWaitsForGoroutinesNorUnwindsThem) {
    expect_ending({testing::ExitedWithCode(3), {}, "unwound"}, [] {
        const chan<unit> started;
        go([started] {
            const std::shared_ptr<void> local(nullptr, [](void*) { std::cerr << "unwound\n"; });
            started.send({});
            sleep_for(1h);
        });
        go([started] {
            started.send({});
            for (;;) run([] { sleep_for(1us); });
        });
        started.recv();
        started.recv();
        std::exit(3);
    });
}

TEST(Forever, NilChannelsEmptySelectsAndEndlessSleepsPark) {
    in_fresh_process([] {
        static const chan<int> no_numbers(nullptr);
        static const chan<std::string> nil_texts(nullptr);
        const std::vector<std::function<void()>> waits{
            [] { no_numbers.send(1); },
            [] { no_numbers.recv(); },
            [] { nil_texts.send("text"); },
            [] { nil_texts.recv(); },
            [] { select(on_recv(no_numbers), on_send(no_numbers, 1)); },
            [] { select(); },
            [] { selector().wait(); },
            [] { sleep_for(std::chrono::years::max()); },
            [] { sleep_until(clock::time_point::max()); },
            [] { timer().channel().recv(); }};
        static std::atomic<int> returned = 0;
        for (const auto& wait : waits) {
            const auto body = [wait] {
                wait();
                ++returned;
            };
            go(body);
            std::thread(body).detach();
        }
        crew().settle();
        sleep_for(20ms);
        EXPECT_EQ(parked_goroutines(), waits.size());
        EXPECT_EQ(returned, 0);
    });
}

} // namespace
} // namespace gort::test
