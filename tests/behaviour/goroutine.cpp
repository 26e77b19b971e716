// Starting goroutines, and what they own: captures, arguments, stacks and exceptions.
#include "support/support.hpp"

#include <exception>

namespace gort::test {
namespace {

void send_sum(const chan<int>& out, int left, int right) {
    out.send(left + right);
}

TEST_FROM_ALL(Goroutine, TakesFunctionsMembersAndMoveOnlyCallables) {
    struct sender {
        chan<int> out;
        void send(int value) const { out.send(value); }
    };
    const chan<int> out;
    go(send_sum, out, 1, 2);
    EXPECT_EQ(out.recv(), 3);
    go(&sender::send, sender{out}, 4);
    EXPECT_EQ(out.recv(), 4);
    go({.name = "boxed"}, [out, box = std::make_unique<int>(5)] { out.send(*box); });
    EXPECT_EQ(out.recv(), 5);
}

TEST_FROM_ALL(Goroutine, CopiesArgumentsUnlessGivenAReference) {
    const chan<unit> gate;
    std::string text = "before";
    std::string seen;
    wait_group group;
    group.go(
        [&](const std::string& copy, std::string& out) {
            gate.recv();
            out = copy;
        },
        text, std::ref(seen));
    text = "after";
    gate.close();
    group.wait();
    EXPECT_EQ(seen, "before");
}

TEST_FROM_ALL(Goroutine, CopyThatThrowsStartsNothing) {
    struct uncopyable {
        uncopyable() = default;
        uncopyable(const uncopyable& /*other*/) { throw std::runtime_error("refused"); }
    };
    const uncopyable argument;
    wait_group group;
    EXPECT_EQ(message_of<std::runtime_error>(
                  [&] { group.go([](const uncopyable&) { ADD_FAILURE(); }, argument); }),
              "refused");
}

TEST_FROM_ALL(Goroutine, RunReturnsValuesAndReferencesAndRethrows) {
    int target = 0;
    EXPECT_EQ(*run([] { return std::make_unique<int>(7); }), 7);
    EXPECT_EQ(&run([&]() -> int& { return target; }), &target);
    EXPECT_EQ(run([] { return run([] { return 8; }); }), 8);
    EXPECT_EQ(message_of<std::runtime_error>([] { run([] { throw std::runtime_error("out"); }); }),
              "out");
}

/// Writes to about `bytes` of stack, parks at the bottom, and checks it all on the way back.
[[gnu::noinline]] bool holds_across_a_park(std::size_t bytes) {
    std::array<volatile std::size_t, 512> frame{};
    for (volatile std::size_t& cell : frame) cell = bytes;
    bool intact = true;
    if (bytes > sizeof frame) {
        intact = holds_across_a_park(bytes - sizeof frame);
    } else {
        sleep_for(100us);
    }
    return intact && std::ranges::all_of(frame, [&](std::size_t cell) { return cell == bytes; });
}

TEST_FROM_ALL(Goroutine, GetsTheStackSizeThatItAsksFor) {
    wait_group group;
    // Mixed, so that a stack is handed on only to a goroutine that it is large enough for.
    for (int round = 0; round < 3; ++round) {
        for (const std::size_t size : {min_stack_size, default_stack_size, 100'000UL, 4UL << 20}) {
            group.go({.stack_size = size},
                     [size] { EXPECT_TRUE(holds_across_a_park((size * 9 / 10) - 8192)); });
        }
    }
    EXPECT_EQ(run({.stack_size = max_stack_size}, [] { return 1; }), 1);
}

TEST_FROM_ALL(Goroutine, RejectsImpossibleStackSizeWithNoValueLost) {
    auto box = std::make_unique<int>(7);
    for (const std::size_t size : {0UL, min_stack_size - 1, max_stack_size + 1, ~0UL}) {
        const auto start = [&] {
            go({.stack_size = size}, [](std::unique_ptr<int>) { ADD_FAILURE(); }, std::move(box));
        };
        EXPECT_TRUE(mentions(message_of<std::invalid_argument>(start),
                             {"stack_size", std::to_string(size)}));
        EXPECT_TRUE(box);
    }
}

/// Calls a function when it is destroyed, unless it has been moved from.
auto at_destruction(std::function<void()> action) {
    return std::shared_ptr<void>(nullptr, [action = std::move(action)](void*) { action(); });
}

TEST_FROM_ALL(Goroutine, DestructorsOfLocalsAndCapturesMayPark) {
    const chan<int> events;
    wait_group group;
    group.go([&, capture = at_destruction([&] { events.send(2); })] {
        const auto local = at_destruction([&] { events.send(1); });
    });
    EXPECT_EQ(events.recv(), 1);
    EXPECT_EQ(events.recv(), 2);
}

void park_inside_catch(const std::string& own) {
    EXPECT_FALSE(std::current_exception());
    try {
        throw std::runtime_error(own);
    } catch (const std::runtime_error& caught) {
        const std::exception_ptr before = std::current_exception();
        sleep_for(50us);
        yield();
        EXPECT_TRUE(std::current_exception() == before);
        EXPECT_EQ(caught.what(), own);
        EXPECT_EQ(message_of<std::runtime_error>([] { throw; }), own);
    }
    EXPECT_FALSE(std::current_exception());
}

TEST(Goroutine, MayParkInsideACatchBlock) {
    crew throwers;
    for (int i = 0; i < 50; ++i) throwers.start([i] { park_inside_catch(std::to_string(i)); });
}

/// Parks while `depth` exceptions are in flight.
void park_while_unwinding(int depth, int in_flight) {
    sleep_for(50us);
    EXPECT_EQ(std::uncaught_exceptions(), in_flight);
    if (in_flight == depth) return;
    const std::string own = std::to_string(depth);
    EXPECT_EQ(message_of<std::runtime_error>([&] {
                  const auto local =
                      at_destruction([&] { park_while_unwinding(depth, in_flight + 1); });
                  throw std::runtime_error(own);
              }),
              own);
    EXPECT_EQ(std::uncaught_exceptions(), in_flight);
}

TEST(Goroutine, MayParkWhileUnwinding) {
    crew throwers;
    for (int i = 0; i < 50; ++i) throwers.start([i] { park_while_unwinding(i % 4, 0); });
}

TEST_FROM_ALL(Goroutine, DoesNotInheritItsStartersException) {
    try {
        throw std::runtime_error("the starter's");
    } catch (const std::runtime_error&) {
        EXPECT_FALSE(run([] { return std::current_exception(); }));
        EXPECT_TRUE(std::current_exception());
    }
}

} // namespace
} // namespace gort::test
