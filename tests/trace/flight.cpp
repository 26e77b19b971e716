#include "recording.hpp"
#include "sched/debug_seam.hpp"
#include "sched/thread_waits.hpp"
#include "stack/inspection.hpp"
#include "support/process.hpp"

#include <sys/wait.h>
#include <unistd.h>

namespace gort::test {
namespace {

/// The marks from the trace's beginning on.
std::vector<int> numbered_marks(const std::string& path) {
    std::vector<int> numbers;
    for (const trace_event& one : recording(path).all(kind::mark)) {
        if (one.time >= 0) numbers.push_back(std::stoi(one.text));
    }
    return numbers;
}

TEST(FlightRecorder, KeepsTheLatestEventsWithoutGaps) {
    constexpr int made = 200'000;
    constexpr std::size_t limit = 256 << 10;
    const scratch_file file;
    const chan<int> never_sent;
    wait_group group;
    park_named(group, "quiet", [&] { static_cast<void>(never_sent.recv()); });
    const flight_recorder recent({.keep = 1h, .max_bytes = limit});
    run([] {
        for (int i = 0; i < made; ++i) {
            trace_mark(std::to_string(i));
            if (i % 1000 == 0) sleep_for(1us); // may change thread
        }
    });
    EXPECT_LT(recent.snapshot(file.path).bytes, 4 * limit);
    never_sent.close();

    const std::vector<int> numbers = numbered_marks(file.path);
    ASSERT_GT(numbers.size(), 1000U);
    EXPECT_GT(numbers.front(), 0);
    EXPECT_EQ(numbers.back(), made - 1);
    EXPECT_EQ(numbers.size(), static_cast<std::size_t>(made - numbers.front()));
    EXPECT_NE(recording(file.path).id_of("quiet"), 0U);
}

TEST(FlightRecorder, ForgetsWhatIsOld) {
    const scratch_file file;
    const flight_recorder recent({.keep = 10ms});
    trace_mark("1");
    sleep_for(30ms);
    recent.snapshot(file.path);
    EXPECT_EQ(numbered_marks(file.path), std::vector<int>{});
}

TEST(FlightRecorder, RunsBesideATraceAndGoesOnAfterASnapshot) {
    const scratch_file trace;
    const scratch_file snapshot;
    const auto mark = [](const char* text) { run([text] { trace_mark(text); }); };
    std::optional<flight_recorder> recent(std::in_place, flight_options{.keep = 1h});
    mark("1");
    start_trace(trace.path);
    mark("2");
    recent->snapshot(snapshot.path);
    EXPECT_EQ(numbered_marks(snapshot.path), (std::vector{1, 2}));
    mark("3");
    recent->snapshot(snapshot.path);
    EXPECT_EQ(numbered_marks(snapshot.path), (std::vector{1, 2, 3}));

    EXPECT_TRUE(mentions(message_of<std::system_error>([&] { recent->snapshot(trace.path); }),
                         {trace.path, "busy"}));
    EXPECT_THROW(static_cast<void>(flight_recorder()), std::logic_error);
    recent.reset();
    EXPECT_THROW(static_cast<void>(flight_recorder({.max_bytes = 0})), std::invalid_argument);
    mark("4");
    stop_trace();
    EXPECT_EQ(numbered_marks(trace.path), (std::vector{2, 3, 4}));
}

// One whose start was missing would pass for having waited all along.
TEST(FlightRecorder, HasTheStartOfAGoroutineThatCameDuringTheSnapshot) {
    const scratch_file file;
    const flight_recorder recent;
    run([] {});
    const chan<unit> gate;
    wait_group group;
    std::unique_lock holds_up_census(detail::inspection::turn());
    std::thread taker([&] { recent.snapshot(file.path); });
    sleep_for(20ms); // if the census has not been reached by then, the goroutine is merely early
    park_named(group, "late", [&] { gate.recv(); });
    holds_up_census.unlock();
    taker.join();
    gate.close();

    const recording seen(file.path);
    EXPECT_EQ(std::ranges::count(seen.all(kind::start), seen.id_of("late"), &trace_event::subject),
              1);
}

TEST(FlightRecorder, DoesNotHoldOffTheDeadlockReport) {
    expect_ending({&is_fatal, {"fatal: deadlock"}}, [] {
        set_environment("GORT_SCHED_SUMMARY", "1ms");
        const flight_recorder recent;
        const profiler nor_does_this(profile_kind::processor_time);
        run([] { static_cast<void>(chan<int>().recv()); });
    });
}

// The child must not take a thread of its own for the parent's writer, which wakes no one.
TEST(FlightRecorder, LeavesAForkedChildNoFalseDeadlock) {
    in_fresh_process([] {
        const flight_recorder recent;
        const pid_t child = fork();
        if (child == 0) {
            const chan<unit> rescue;
            std::thread rescuer([rescue] {
                std::this_thread::sleep_for(std::chrono::nanoseconds(
                    detail::unlisted_wait + (5 * detail::deadlock_check::interval / 2)));
                rescue.close();
            });
            rescue.recv();
            _exit(0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0);
    });
}

TEST(FlightRecorder, SharesADeviceWithATrace) {
    start_trace("/dev/null");
    EXPECT_NO_THROW(flight_recorder().snapshot("/dev/null"));
    stop_trace();
}

TEST(FlightRecorder, GivesItsMemoryBack) {
    in_fresh_process([] {
        const std::string text(longest_trace_text, 'x');
        trace_mark(text);
        const std::size_t before = memory_figure("VmRSS");
        {
            const flight_recorder recent({.keep = 1h, .max_bytes = 30 << 20});
            for (int i = 0; i < 200'000; ++i) trace_mark(text);
            EXPECT_GT(memory_figure("VmRSS"), before + (20 << 20));
        }
        EXPECT_LT(memory_figure("VmRSS"), before + (2 << 20));
    });
}

} // namespace
} // namespace gort::test
