// State that belongs to a thread, after a goroutine has moved to another. Built with -O2, at which
// compilers keep the address of a thread-local across a call.
#include "support/support.hpp"

#include <sys/syscall.h>
#include <unistd.h>

namespace gort::test {
namespace {

/// Parks, and on more than one processor resumes on another thread: a goroutine that sits on the
/// old thread does the waking, and keeps that thread until this one runs again.
void park_and_move() {
    const long before = ::syscall(SYS_gettid);
    if (procs() == 1) {
        run([] { errno = EDOM; });
        return;
    }
    while (::syscall(SYS_gettid) == before) {
        const chan<unit> wake;
        const auto resumed = std::make_shared<std::atomic<bool>>(false);
        go([wake, resumed] {
            wake.close();
            errno = EDOM;
            while (!*resumed) std::this_thread::yield();
        });
        wake.recv();
        *resumed = true;
    }
}

TEST(ThreadChange, ErrnoIsThatOfTheNewThread) {
    run([] {
        for (int i = 0; i < 30; ++i) {
            errno = 0;
            park_and_move();
            const int status = ::close(-1);
            const int error = errno;
            ASSERT_EQ(status, -1);
            ASSERT_EQ(error, EBADF);
        }
    });
}

TEST(ThreadChange, ErrnoFollowsTheGoroutine) {
    crew parties;
    for (int own = 1000; own < 1020; ++own) {
        parties.start([own] {
            for (int i = 0; i < 50; ++i) {
                errno = own;
                if (i % 2 == 0) {
                    yield();
                } else {
                    sleep_for(10us);
                }
                const int error = errno;
                ASSERT_EQ(error, own);
            }
        });
    }
}

TEST(ThreadChange, ExceptionInFlightFollowsTheGoroutine) {
    run([] {
        for (int i = 0; i < 30; ++i) {
            const std::string own = std::to_string(i);
            try {
                throw std::runtime_error(own);
            } catch (const std::runtime_error&) {
                park_and_move();
                ASSERT_EQ(message_of<std::runtime_error>([] { throw; }), own);
            }
            ASSERT_FALSE(std::current_exception());
        }
    });
}

// Under LTO, gort's own look-ups of the current processor may be inlined into this loop.
TEST(ThreadChange, GortFindsItsOwnStateAgain) {
    run([] {
        const chan<int> replies;
        for (int i = 0; i < 30; ++i) {
            go([replies, i] { replies.send(i); });
            park_and_move();
            yield();
            ASSERT_EQ(replies.recv(), i);
        }
    });
}

} // namespace
} // namespace gort::test
