#include "recording.hpp"
#include "support/process.hpp"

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
