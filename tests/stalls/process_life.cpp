// Shutdown, fork and exit.
#include "stalls/support.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace gort::test {
namespace {

bool has_default_action(int signal) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    return action.sa_handler == SIG_DFL;
}

void expect_no_trace_of_gort() {
    EXPECT_TRUE(eventually([] { return thread_count() == 1; }));
    EXPECT_TRUE(has_default_action(SIGURG));
    EXPECT_TRUE(has_default_action(SIGSEGV));
}

/// The wait status of a forked child that exits with what `body` returns.
int status_of_child(const std::function<int()>& body) {
    const pid_t child = ::fork();
    if (child == 0) std::_Exit(body());
    int status = -1;
    EXPECT_EQ(::waitpid(child, &status, 0), child);
    return status;
}

int use_gort() {
    run([] { sleep_for(1ms); });
    return 0;
}

TEST(Shutdown, LeavesNothingAndTheNextUseRestarts) {
    in_fresh_process([] {
        shutdown();
        expect_no_trace_of_gort();
        for (int round = 0; round < 20; ++round) {
            const chan<int> result;
            go([result] { result.send(hogs(procs() + 1).all_advance() ? 1 : 0); });
            EXPECT_EQ(result.recv(), 1);
            shutdown();
            expect_no_trace_of_gort();
        }
    });
}

TEST(Shutdown, ThrowsWhileAnythingRemainsAndChangesNothing) {
    in_fresh_process([] {
        const chan<int> gate;
        go({.name = "straggler"}, [gate] { gate.recv(); });
        crew().settle();
        EXPECT_TRUE(mentions(message_of<std::logic_error>(shutdown),
                             {"1 goroutine remains", "straggler", "process_life.cpp"}));
        gate.send(1);
        run([] { EXPECT_THROW(shutdown(), std::logic_error); });
        {
            const hogs busy(1);
            EXPECT_THROW(shutdown(), std::logic_error);
        }
        auto pending = after_func(1h, [] {});
        EXPECT_TRUE(mentions(message_of<std::logic_error>(shutdown), {"timer"}));
        EXPECT_TRUE(pending.stop());
        shutdown();
        expect_no_trace_of_gort();
    });
}

TEST(Shutdown, EarlierObjectsAndSettingsStillWork) {
    in_fresh_process([] {
        set_procs(3);
        timer channel_timer(1h);
        channel_timer.stop();
        const chan<int> fired;
        auto callback = after_func(1h, [fired] { fired.send(1); });
        callback.stop();
        shutdown();
        callback.reset(1ms);
        EXPECT_EQ(fired.recv(), 1);
        shutdown();
        channel_timer.reset(1ms);
        EXPECT_TRUE(channel_timer.channel().recv());
        EXPECT_EQ(run(procs), 3);
    });
}

TEST(Shutdown, RacingAnotherThreadsUseLosesNoWork) {
    in_fresh_process([] {
        std::atomic<bool> finished = false;
        const std::jthread user([&] {
            for (int round = 0; round < 1000; ++round) {
                const cancel_scope brief = with_timeout({}, 1us);
                brief.done().recv();
                EXPECT_EQ(run([round] { return round; }), round);
            }
            finished = true;
        });
        while (!finished) static_cast<void>(message_of<std::logic_error>(shutdown));
    });
}

TEST(Shutdown, ThreadLocalDestructorOfAWorkerMayStartAGoroutine) {
    in_fresh_process([] {
        static const chan<int> farewell;
        run([] {
            thread_local const std::shared_ptr<void> at_exit(
                nullptr, [](void*) { go([] { farewell.send(1); }); });
        });
        shutdown();
        EXPECT_EQ(farewell.recv(), 1);
    });
}

TEST(Shutdown, IsRefusedWhileSignalsAreWatched) {
    const cancel_scope running = with_signals({});
    EXPECT_TRUE(mentions(message_of<std::logic_error>(shutdown), {"signals"}));
}

TEST(Fork, WorksBeforeFirstUseAndAfterShutdown) {
    in_fresh_process([] {
        EXPECT_EQ(status_of_child(use_gort), 0);
        use_gort();
        shutdown();
        EXPECT_EQ(status_of_child(use_gort), 0);
    });
}

TEST(Fork, ThenExecWorksBesideHogsAndLeaksNoDescriptor) {
    in_fresh_process([] {
        const auto count_in_child = [] {
            return status_of_child([] {
                return ::execl("/bin/sh", "sh", "-c", "set -- /proc/$$/fd/*; exit $#", nullptr);
            });
        };
        const int before = count_in_child();
        ASSERT_TRUE(WIFEXITED(before));
        const hogs busy(4);
        for (int round = 0; round < 5; ++round) EXPECT_EQ(run(count_in_child), before);
    });
}

TEST(Fork, UsingGortInALaterChildFailsAtOnce) {
    const std::vector<std::function<int()>> uses{use_gort,
                                                 [] { return chan<int>().recv().value_or(0); }};
    for (const auto& use : uses) {
        expect_ending({testing::ExitedWithCode(0), {"child of a fork"}}, [&] {
            use_gort();
            EXPECT_TRUE(is_fatal(status_of_child(use)));
            EXPECT_TRUE(is_fatal(run([&] { return status_of_child(use); })));
        });
    }
}

TEST(Exit, FromAGoroutineBesideHogsRunsStaticDestructorsThatUseGort) {
    expect_ending({testing::ExitedWithCode(4), {"farewell 7"}}, [] {
        static const std::shared_ptr<void> farewell(nullptr, [](void*) {
            static_cast<void>(std::fprintf(stderr, "farewell %d\n", run([] { return 7; })));
        });
        const hogs busy(5);
        EXPECT_TRUE(busy.all_advance());
        run([] { std::exit(4); });
    });
}

} // namespace
} // namespace gort::test
