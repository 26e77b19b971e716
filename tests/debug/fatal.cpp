// Every fatal report ends with a dump.
#include "debug/landmarks.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace gort::test {
namespace {

void expect_dump(std::vector<std::string> says, const std::function<void()>& culprit) {
    says.insert(says.end(), {"\"culprit\": running", "\"bystander\": waiting", "landmark::other"});
    expect_ending({testing::KilledBySignal(SIGABRT), std::move(says)}, [&] {
        go({.name = "bystander"}, landmark::other, [] { select(); });
        crew().settle();
        go({.name = "culprit", .stack_size = min_stack_size}, landmark::outer, culprit);
        sleep_for(hang_limit);
    });
}

struct no_message {};

TEST(FatalDump, UncaughtExceptionShowsItsTypeMessageAndThrower) {
    expect_dump({"std::out_of_range: no such row", "landmark::outer"},
                [] { throw std::out_of_range("no such row"); });
    expect_dump({"no_message\n"}, [] { throw no_message{}; });
}

TEST(FatalDump, OfMisuse) {
    expect_dump({"not locked", "landmark::outer"}, [] { mutex().unlock(); });
}

[[gnu::noinline]] std::size_t dig(std::size_t depth) {
    const volatile std::size_t kept = depth;
    return kept == ~0UL ? 0 : dig(depth + 1) + kept;
}

TEST(FatalDump, OfAStackOverflow) {
    expect_dump({"stack overflow", "dig(", "the same call"}, [] { dig(0); });
}

TEST(FatalDump, OfAnOverflowInsideMalloc) {
    expect_ending(
        {testing::KilledBySignal(SIGABRT), {"stack overflow", "\"culprit\": running"}}, [] {
            static const std::function<void()> descend = [] {
                void* volatile block = std::malloc(4096); // too large to skip the arena's lock
                landmark::inner(descend);
                std::free(block);
            };
            run({.name = "culprit"}, descend);
        });
}

TEST(FatalDump, OnAPlainThreadShowsThatThread) {
    expect_ending({testing::KilledBySignal(SIGABRT), {"(main): running", "landmark::outer"}}, [] {
        run([] {});
        landmark::outer([] { mutex().unlock(); });
    });
}

TEST(FatalDump, IsNotOutrunByAnExit) {
    expect_ending({testing::KilledBySignal(SIGABRT), {}}, [] {
        // This goroutine notices that a dump has begun, by the request for its stack.
        static std::atomic<bool> asked = false;
        go([] {
            sigset_t request;
            sigemptyset(&request);
            sigaddset(&request, SIGURG);
            pthread_sigmask(SIG_BLOCK, &request, nullptr);
            go([] { throw no_message{}; });
            siginfo_t signal{};
            while (signal.si_code != SI_QUEUE) sigwaitinfo(&request, &signal);
            asked = true;
        });
        while (!asked) std::this_thread::yield();
        std::exit(0);
    });
}

TEST(FatalDump, ComesBeforeTheProgramsOwnHandlerWhichMayUseGort) {
    expect_ending({testing::ExitedWithCode(7), {"\"logger\": waiting"}}, [] {
        static const chan<int> status;
        std::set_terminate([] {
            status.send(7);
            select();
        });
        go({.name = "logger"}, [] { ::_exit(status.recv().value_or(1)); });
        crew().settle();
        go([] { throw no_message{}; });
        sleep_for(hang_limit);
    });
}

} // namespace
} // namespace gort::test
