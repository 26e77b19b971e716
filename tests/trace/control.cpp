// Starting and stopping a trace, and how its process may end.
#include "recording.hpp"
#include "support/process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

namespace gort::test {
namespace {

TEST(TraceControl, ListsGoroutinesThatExistedBefore) {
    const scratch_file file;
    const chan<int> values;
    wait_group group;
    park_named(group, "early", [&] { static_cast<void>(values.recv()); });
    const std::uint64_t waits_at = __LINE__ - 1;
    start_trace(file.path);
    values.send(1);
    group.wait();
    stop_trace();

    const recording seen(file.path);
    const trace_event census = seen.all(kind::exists).at(0);
    EXPECT_EQ(census.subject, seen.id_of("early"));
    EXPECT_EQ(census.wait, wait_kind::chan_recv);
    EXPECT_EQ(seen.file.sites.at(census.wait_site).line, waits_at);
    EXPECT_EQ(census.object, seen.all(kind::send_to_waiter).at(0).object);
    EXPECT_EQ(seen.all(kind::run).at(0).goroutine, census.subject);
}

TEST(TraceControl, StartsAndStopsUnderLoad) {
    std::atomic<bool> stop{false};
    const chan<int> values(2);
    wait_group group;
    for (int i = 0; i < 8; ++i) {
        group.go([&] {
            while (!stop) {
                values.send(1);
                run([&] { static_cast<void>(values.recv()); });
            }
        });
    }
    for (int round = 0; round < 20; ++round) {
        const scratch_file file;
        run([&] { start_trace(file.path); });
        trace_mark(std::to_string(round));
        stop_trace();
        const recording seen(file.path);
        EXPECT_FALSE(seen.file.truncated);
        EXPECT_EQ(seen.marks(), std::vector{std::to_string(round)});
    }
    stop = true;
}

TEST(TraceControl, RefusesMisuseByName) {
    const scratch_file file;
    const scratch_file other;
    std::ofstream(other.path) << "precious";
    EXPECT_TRUE(mentions(message_of<std::logic_error>(stop_trace), {"no trace"}));
    EXPECT_TRUE(mentions(message_of<std::system_error>([] { start_trace("/nowhere/a.trace"); }),
                         {"/nowhere/a.trace", "No such file"}));
    EXPECT_TRUE(
        mentions(message_of<std::system_error>([] { start_trace(-1); }), {"descriptor -1"}));
    EXPECT_FALSE(is_tracing());

    start_trace(file.path);
    EXPECT_TRUE(is_tracing());
    EXPECT_TRUE(
        mentions(message_of<std::logic_error>([&] { start_trace(other.path); }), {"already"}));
    stop_trace();
    std::string kept;
    std::ifstream(other.path) >> kept;
    EXPECT_EQ(kept, "precious");

    start_trace("/dev/full");
    EXPECT_TRUE(mentions(message_of<std::system_error>(stop_trace), {"/dev/full", "No space"}));
    EXPECT_FALSE(is_tracing());
}

TEST(TraceControl, CountsWhatASlowFileLoses) {
    constexpr std::uint64_t made = 400'000; // of 200 bytes: more than is ever held back
    const scratch_file file;
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    start_trace(ends[1]);
    close(ends[1]);
    const std::string text(longest_trace_text, 'x');
    for (std::uint64_t i = 0; i < made; ++i) trace_mark(text);

    std::thread copier([&] {
        std::ofstream(file.path) << std::ifstream("/dev/fd/" + std::to_string(ends[0])).rdbuf();
    });
    const trace_totals totals = stop_trace();
    copier.join();
    close(ends[0]);

    const trace_tool::trace_file seen(file.path);
    std::uint64_t kept = 0;
    seen.for_each([&](const trace_event& one) {
        kept += one.kind == kind::mark ? 1 : 0;
        return true;
    });
    ASSERT_EQ(seen.losses.size(), 1U);
    EXPECT_EQ(seen.losses[0].count, totals.lost_events);
    EXPECT_EQ(kept + totals.lost_events, made);
}

TEST(TraceControl, StartsOnAPipeThatNoOneReadsYet) {
    const chan<int> never_sent;
    wait_group group;
    const close_guard release(never_sent);
    for (int i = 0; i < 2000; ++i) { // their names alone would fill the pipe
        group.go({.name = std::string(longest_trace_text, 'x')},
                 [&] { static_cast<void>(never_sent.recv()); });
    }
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    start_trace(ends[1]);
    std::ranges::for_each(ends, close);
    EXPECT_TRUE(mentions(message_of<std::system_error>(stop_trace), {"Broken pipe"}));
}

/// Runs `body` in a new process with GORT_TRACE set, which must end as `expected`.
class traced_process {
public:
    traced_process(const ending& expected, const std::function<void()>& body) {
        if (const char* inherited = std::getenv("GORT_TRACE")) { // NOLINT(concurrency-mt-unsafe)
            path = inherited;
        } else {
            set_environment("GORT_TRACE", (path + "\r").c_str());
        }
        expect_ending(expected, body);
        unsetenv("GORT_TRACE"); // NOLINT(concurrency-mt-unsafe)
    }

private:
    scratch_file file_;

public:
    std::string path = file_.path;
};

TEST(TraceControl, EnvironmentTracesUntilExit) {
    const traced_process child({testing::ExitedWithCode(3), {}}, [] {
        const chan<int> made_first(7);
        run([] { trace_mark("last words"); });
        std::exit(3); // NOLINT(concurrency-mt-unsafe)
    });
    const recording seen(child.path);
    EXPECT_FALSE(seen.file.truncated);
    EXPECT_EQ(seen.all(kind::channel).at(0).capacity, 7U);
    EXPECT_EQ(seen.marks(), std::vector<std::string>{"last words"});
}

TEST(TraceControl, AFatalErrorKeepsTheLastEvents) {
    const traced_process child({is_fatal, {"not locked"}}, [] {
        run([] {
            trace_mark("last words");
            mutex().assert_held();
        });
    });
    const recording seen(child.path);
    EXPECT_TRUE(seen.file.truncated);
    EXPECT_EQ(seen.marks(), std::vector<std::string>{"last words"});
}

TEST(TraceControl, ADeadlockIsStillReported) {
    const traced_process child({is_fatal, {"deadlock"}},
                               [] { run([] { static_cast<void>(chan<int>().recv()); }); });
    EXPECT_EQ(recording(child.path).all(kind::park).size(), 1U);
}

TEST(TraceControl, AForkedChildLeavesTheFileAlone) {
    in_fresh_process([] {
        const scratch_file file;
        start_trace(file.path);
        trace_mark("before");
        const pid_t child = fork();
        if (child == 0) {
            run([] { trace_mark("child"); });
            static_cast<void>(std::raise(SIGSTOP));
            std::exit(is_tracing() ? 1 : 0); // NOLINT(concurrency-mt-unsafe)
        }
        int status = -1;
        waitpid(child, &status, WUNTRACED);
        trace_mark("after");
        stop_trace();
        const std::vector<std::string> marks = recording(file.path).marks();
        EXPECT_EQ(marks, (std::vector<std::string>{"before", "after"}));
        EXPECT_NO_THROW(flight_recorder().snapshot(file.path)) << "the child keeps it locked";
        kill(child, SIGCONT);
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0);
    });
}

} // namespace
} // namespace gort::test
