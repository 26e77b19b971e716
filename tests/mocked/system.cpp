// A system that misbehaves, imitated by standing in for two functions of the C library.
#include "support/process.hpp"
#include "support/support.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <ctime>

namespace {

std::atomic<std::time_t> wall_clock_shift = 0;
std::atomic<int> threads_left = 1'000'000;

template <class Function>
Function* original(const char* name) {
    return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

} // namespace

extern "C" int clock_gettime(clockid_t id, timespec* time) noexcept {
    static auto* const real = original<int(clockid_t, timespec*)>("clock_gettime");
    const int status = real(id, time);
    if (id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE) time->tv_sec += wall_clock_shift;
    return status;
}

// RLIMIT_NPROC would do, but does not bind root.
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*start)(void*), void* argument) noexcept {
    static auto* const real =
        original<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)>("pthread_create");
    return --threads_left < 0 ? EAGAIN : real(thread, attributes, start, argument);
}

namespace gort::test {
namespace {

TEST_FROM_ALL(WallClock, JumpMovesNoTimer) {
    for (const std::time_t jump : {86'400, -86'400}) {
        const timer distant(1h);
        const timer near(5ms);
        const auto wall_before = std::chrono::system_clock::now();
        wall_clock_shift = jump;
        EXPECT_GT(std::chrono::abs(std::chrono::system_clock::now() - wall_before), 23h);
        EXPECT_EQ(select_ordered(on_recv(distant.channel()), on_recv(near.channel())), 1U);
        const auto start = std::chrono::steady_clock::now();
        sleep_for(2ms);
        EXPECT_GE(std::chrono::steady_clock::now() - start, 2ms);
        wall_clock_shift = 0;
    }
}

TEST(Threads, TooFewToStartIsAnErrorThatNamesTheLimitAndCanPass) {
    for (const int allowed : {0, 1}) {
        in_fresh_process([allowed] {
            threads_left = allowed;
            EXPECT_TRUE(mentions(message_of<std::system_error>([] { run([] {}); }),
                                 {"thread", "RLIMIT_NPROC"}));
            threads_left = 1000;
            EXPECT_EQ(run([] { return 7; }), 7);
        });
    }
}

TEST(Threads, RunningOutLaterIsReportedAndWorkGoesOn) {
    expect_ending({testing::ExitedWithCode(0), {"thread", "RLIMIT_NPROC"}}, [] {
        set_environment("GORT_PROCS", "16");
        run([] {});
        threads_left = 0;
        wait_group group;
        for (int i = 0; i < 16; ++i) {
            group.go([] {
                while (threads_left > -2) std::this_thread::yield(); // until gort has tried again
            });
        }
    });
}

} // namespace
} // namespace gort::test
