// A profiler's signals land anywhere, in the middle of a switch too.
#include "support/process.hpp"
#include "support/support.hpp"

#include <csignal>
#include <ctime>

namespace gort::test {
namespace {

std::atomic<int> samples = 0;

void take_sample(int /*signal*/) {
    std::array<volatile char, 2048> scribble;
    for (std::size_t i = 0; i < scribble.size(); i += 8) scribble[i] = 'x';
    ++samples;
}

/// ITIMER_PROF would be held to the kernel's tick. Without SA_RESTART, gort's own waits see EINTR.
void sample_at_10_khz() {
    struct sigaction action{};
    action.sa_handler = take_sample;
    ASSERT_EQ(::sigaction(SIGPROF, &action, nullptr), 0);
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGPROF;
    timer_t source{};
    ASSERT_EQ(::timer_create(CLOCK_MONOTONIC, &event, &source), 0);
    const itimerspec period{{0, 100'000}, {0, 100'000}};
    ASSERT_EQ(::timer_settime(source, 0, &period, nullptr), 0);
}

void keep_signals_from_this_thread() {
    sigset_t profiling{};
    ::sigaddset(&profiling, SIGPROF);
    ASSERT_EQ(::pthread_sigmask(SIG_BLOCK, &profiling, nullptr), 0);
}

void exchange_and_check() {
    constexpr long count = 500;
    const chan<long> values;
    go([values] {
        const close_guard closing(values);
        for (long i = 1; i <= count; ++i) values.send(i);
    });
    long sum = 0;
    double halves = 0;
    for (const long value : values) {
        sum += value;
        halves += 0.5;
        if (value % 100 == 0) yield();
    }
    ASSERT_EQ(sum, count * (count + 1) / 2);
    ASSERT_EQ(halves, count * 0.5);

    const clock::time_point start = clock::now();
    sleep_for(300us);
    ASSERT_GE(clock::now() - start, 300us);
}

TEST(Signals, AtTenKilohertzCorruptNoSwitchAndEndNoWaitEarly) {
    in_fresh_process([] {
        sample_at_10_khz();
        while (samples < 500) exchange_and_check(); // the kernel favours this thread
        const int goal = samples + 4000;
        wait_group group;
        for (int i = 0; i < 8; ++i) {
            group.go([goal] {
                while (samples < goal) exchange_and_check();
            });
        }
        keep_signals_from_this_thread();
    });
}

} // namespace
} // namespace gort::test
