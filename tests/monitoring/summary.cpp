#include "support/process.hpp"
#include "support/support.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace gort::test {
namespace {

/// Standard error is a pipe while this lives.
struct captured_errors {
    captured_errors() {
        EXPECT_EQ(pipe(ends.data()), 0);
        dup2(ends[1], STDERR_FILENO);
    }
    captured_errors(const captured_errors&) = delete;
    captured_errors& operator=(const captured_errors&) = delete;
    ~captured_errors() { dup2(earlier, STDERR_FILENO); }

    [[nodiscard]] std::string next_line() const {
        std::string line;
        for (char one = 0; read(ends[0], &one, 1) == 1 && one != '\n';) line += one;
        return line;
    }

    int earlier = dup(STDERR_FILENO);
    std::array<int, 2> ends{};
};

TEST(Summary, PrintsALineAtEachInterval) {
    in_fresh_process([] {
        set_environment("GORT_SCHED_SUMMARY", "0.01s");
        const captured_errors errors;
        run([] {});
        EXPECT_TRUE(eventually([&] { return errors.next_line().contains("idle=2"); }));
        EXPECT_TRUE(eventually([&] { return errors.next_line().contains("started=1 "); }));
        EXPECT_TRUE(mentions(errors.next_line(), {"gort: ", "s procs=2",
                                                  "threads=", "steals=", "global=0 queues=[0 0]"}));
    });
}

TEST(Summary, RefusesAMalformedInterval) {
    in_fresh_process([] {
        for (const char* wrong : {"1", "soon", "0ms", "-1s", "1 s", "25h", "nans", "1sec", "s"}) {
            set_environment("GORT_SCHED_SUMMARY", wrong);
            EXPECT_TRUE(mentions(message_of<std::invalid_argument>([] { run([] {}); }),
                                 {"GORT_SCHED_SUMMARY", "250ms", '"' + std::string(wrong) + '"'}));
        }
        set_environment("GORT_SCHED_SUMMARY", "24h");
        run([] {});
        shutdown();
    });
}

TEST(Summary, DoesNotWaitForAReaderThatHasStopped) {
    in_fresh_process([] {
        set_environment("GORT_SCHED_SUMMARY", "1ms");
        const captured_errors errors;
        const std::string page(static_cast<std::size_t>(fcntl(errors.ends[1], F_GETPIPE_SZ)), '.');
        ASSERT_EQ(write(STDERR_FILENO, page.data(), page.size()), std::ssize(page));
        run([] { sleep_for(20ms); });
        shutdown();
    });
}

TEST(Summary, DoesNotHoldOffTheDeadlockReport) {
    expect_ending({&is_fatal, {"procs=2", "fatal: deadlock"}}, [] {
        set_environment("GORT_SCHED_SUMMARY", "1ms");
        const profiler neither_does_this(profile_kind::processor_time);
        run([] { static_cast<void>(chan<int>().recv()); });
    });
}

} // namespace
} // namespace gort::test
