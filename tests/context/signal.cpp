// Signals as a context or a channel. Each test signals its own process.
#include "sched/runtime.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

#include <unistd.h>

namespace gort::test {
namespace {

void signal_self(int number) {
    ASSERT_EQ(kill(getpid(), number), 0);
}

sighandler_t disposition_of(int number) {
    struct sigaction present{};
    sigaction(number, nullptr, &present);
    return present.sa_handler;
}

void own_handler(int /*number*/) {}

TEST_FROM_ALL(Signal, EndsAContextAndIsItsCause) {
    const cancel_scope running = with_signals({}, {SIGUSR1, SIGUSR2});
    EXPECT_TRUE(detail::signals_are_watched());
    crew sender;
    sender.start([] { signal_self(SIGUSR2); });
    EXPECT_EQ(error_of(sleep_for(running, hang_limit)), errc::cancelled);
    EXPECT_EQ(message_of<signal_error>([&] { running.throw_if_done(); }), "received SIGUSR2");
    running.cancel(); // the sleep may have found it done before the watch had ended
    EXPECT_EQ(disposition_of(SIGUSR1), SIG_DFL);
    EXPECT_FALSE(detail::signals_are_watched());
}

TEST(Signal, ASecondOneHasItsUsualEffect) {
    expect_ending({testing::KilledBySignal(SIGTERM), {"survived"}}, [] {
        const cancel_scope running = with_signals({});
        signal_self(SIGTERM);
        running.done().recv();
        std::fputs("survived", stderr);
        ASSERT_TRUE(eventually([] { return !detail::signals_are_watched(); }));
        signal_self(SIGTERM);
        sleep_for(hang_limit);
    });
}

TEST_FROM_ALL(Signal, EveryWatchGetsEachOne) {
    const signal_watch first{SIGUSR1};
    const signal_watch second{SIGUSR1, SIGRTMAX};
    for (int round = 0; round < 50; ++round) {
        signal_self(SIGUSR1);
        ASSERT_EQ(first.channel().recv(), SIGUSR1);
        ASSERT_EQ(select(on_recv(second.channel()), on_timeout(hang_limit)), 0U);
    }
    signal_self(SIGRTMAX);
    EXPECT_EQ(second.channel().recv(), SIGRTMAX);
    EXPECT_EQ(error_of(first.channel().try_recv()), errc::would_block);
}

TEST(Signal, RepeatsMergeAndCrowdNothingOut) {
    const signal_watch pacer{SIGUSR1, SIGUSR2};
    const signal_watch unread{SIGUSR1, SIGUSR2};
    for (int round = 0; round <= 200; ++round) {
        signal_self(round < 200 ? SIGUSR2 : SIGUSR1);
        pacer.channel().recv();
    }
    EXPECT_EQ(unread.channel().recv(), SIGUSR2);
    EXPECT_EQ(unread.channel().recv(), SIGUSR1);
}

TEST_FROM_ALL(Signal, TheLastWatchRestoresTheEarlierHandler) {
    std::signal(SIGUSR1, own_handler);
    {
        const cancel_scope parent = with_cancel({});
        const cancel_scope running = with_signals(parent, {SIGUSR1});
        std::optional<signal_watch> watch(signal_watch{SIGUSR1});
        crew reader;
        reader.park([numbers = watch->channel()] { EXPECT_FALSE(numbers.recv()); });
        watch.reset();
        EXPECT_NE(disposition_of(SIGUSR1), &own_handler);
        parent.cancel();
        EXPECT_EQ(disposition_of(SIGUSR1), &own_handler);
        EXPECT_TRUE(with_signals(parent, {SIGUSR1}).err());
    }
    EXPECT_EQ(std::signal(SIGUSR1, SIG_DFL), &own_handler);
}

TEST(Signal, AHandlerInstalledMeanwhileStays) {
    {
        const signal_watch watch{SIGUSR1};
        std::signal(SIGUSR1, own_handler);
    }
    EXPECT_EQ(std::signal(SIGUSR1, SIG_DFL), &own_handler);
}

TEST(Signal, RefusesWhatCannotBeWatched) {
    for (const int number : {-1, 0, SIGKILL, SIGSEGV, SIGURG, NSIG}) {
        EXPECT_THROW(signal_watch({SIGUSR1, number}), std::invalid_argument);
        EXPECT_THROW(static_cast<void>(with_signals({}, {number})), std::invalid_argument);
    }
    EXPECT_EQ(disposition_of(SIGUSR1), SIG_DFL);
}

} // namespace
} // namespace gort::test
