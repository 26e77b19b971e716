// Stack overflow is diagnosed, and no other fault is taken for one.
#include "support/process.hpp"
#include "support/support.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

namespace gort::test {
namespace {

[[gnu::noinline]] std::size_t recurse(std::size_t depth) {
    const volatile std::size_t kept = depth;
    return kept == ~0UL ? 0 : recurse(depth + 1) + kept;
}

void run_away() {
    recurse(0);
}

/// Its far end lies well beyond the guard, on other goroutines' stacks.
[[gnu::noinline]] void enter_huge_frame() {
    std::array<char, 1'000'000> frame;
    char* volatile far_end = frame.data();
    *far_end = 1;
}

constexpr int start_line = __LINE__ + 2;
void start_victim(wait_group& group, std::size_t stack_size, const std::function<void()>& body) {
    group.go({.name = "the-victim", .stack_size = stack_size}, body);
}

/// The victim parks, and then so many neighbours run and park, before it calls `overflow`.
void expect_diagnosis(void (*overflow)(), std::size_t neighbours,
                      std::size_t stack_size = default_stack_size) {
    const ending diagnosed{is_fatal,
                           {"stack overflow", "the-victim",
                            "overflow.cpp:" + std::to_string(start_line), "stack_size"}};
    with_each_guard_method([&](const auto& choose) {
        expect_ending(diagnosed, [&] {
            choose();
            const chan<unit> now;
            const chan<unit> never;
            const auto park_neighbours = [&](std::size_t count) {
                for (std::size_t i = 0; i < count; ++i) go([never] { never.recv(); });
                crew().settle();
            };
            wait_group group;
            park_neighbours(std::min(neighbours, 100UL));
            start_victim(group, stack_size, [&] {
                if (neighbours > 0) now.recv();
                overflow();
            });
            crew().settle();
            park_neighbours(neighbours);
            now.close();
        });
    });
}

TEST(Overflow, ByRecursion) {
    expect_diagnosis(run_away, 0);
}

TEST(Overflow, OfTheSmallestAndOfALargeStack) {
    expect_diagnosis(run_away, 0, min_stack_size);
    expect_diagnosis(run_away, 0, 8 << 20);
}

TEST(Overflow, ByOneHugeFrame) {
    expect_diagnosis(enter_huge_frame, 100);
}

// More goroutines than there can be mprotect guards, so that the victim's is moved away and back.
TEST(Overflow, AfterALongPark) {
    expect_diagnosis(run_away, 40'000);
}

TEST(Overflow, OnAStackThatAnotherGoroutineHasUsed) {
    with_each_guard_method([](const auto& choose) {
        expect_ending({is_fatal, {"stack overflow", "the-victim"}, "forerunner"}, [&] {
            choose();
            wait_group group;
            group.go({.name = "forerunner"},
                     [&] { start_victim(group, default_stack_size, run_away); });
        });
    });
}

void* forbidden_page() {
    static void* const page = ::mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return page;
}

void touch_forbidden_page() {
    *static_cast<volatile char*>(forbidden_page()) = 1;
}

void handle_faults_with(void (*handler)(int, siginfo_t*, void*)) {
    struct sigaction action{};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO;
    ASSERT_EQ(::sigaction(SIGSEGV, &action, nullptr), 0);
}

TEST(OtherFault, KillsTheProcessAsItWouldWithoutGort) {
    const ending killed{testing::KilledBySignal(SIGSEGV), {}, "overflow"};
    expect_ending(killed, [] { run(touch_forbidden_page); });
    expect_ending(killed, [] {
        run([] {});
        touch_forbidden_page();
    });
    expect_ending(killed, [] { run([] { return std::raise(SIGSEGV); }); });
}

TEST(OtherFault, ReachesTheEarlierPlainHandler) {
    expect_ending({testing::ExitedWithCode(42), {}, "overflow"}, [] {
        static_cast<void>(std::signal(SIGSEGV, [](int) { ::_exit(42); }));
        run(touch_forbidden_page);
    });
}

TEST(OtherFault, MayBeRepairedByTheEarlierHandlerAndOverflowIsStillCaught) {
    expect_ending({is_fatal, {"stack overflow", "the-victim"}}, [] {
        handle_faults_with([](int, siginfo_t* fault, void*) {
            if (fault->si_addr != forbidden_page()) ::_exit(42);
            ::mprotect(forbidden_page(), 1, PROT_READ | PROT_WRITE);
        });
        run(touch_forbidden_page);
        run({.name = "the-victim"}, run_away);
    });
}

} // namespace
} // namespace gort::test
