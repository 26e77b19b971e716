// Stacks, threads and processors, real and simulated.
#include "episodes.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <ctime>
#include <new>

namespace soak {
namespace {

/// Waits beneath `kibibytes` of frames, and returns how many of them came back intact.
[[gnu::noinline]] int wait_deep_down(int kibibytes, wait_group& arrivals) {
    if (kibibytes == 0) {
        arrivals.done();
        arrivals.wait();
        return 0;
    }
    std::array<volatile int, 256> frame;
    frame.front() = kibibytes;
    frame.back() = kibibytes;
    const int intact = wait_deep_down(kibibytes - 1, arrivals);
    return intact + (frame.front() == kibibytes && frame.back() == kibibytes ? 1 : 0);
}

/// All are parked at once, on stacks of several sizes, some with an exception in flight.
count crowds(dice& random) {
    const int members = any_size(random, 10);
    wait_group arrivals;
    arrivals.add(members);
    local<int> own;
    wait_group group;
    for (int index = 0; index < members; ++index) {
        const int stack_kibibytes = 64 << roll(random, 5);
        const int depth = roll(random, 8) == 0 ? roll(random, stack_kibibytes / 4) : 1;
        const go_options options{.name = "crowd",
                                 .stack_size = static_cast<std::size_t>(stack_kibibytes) << 10};
        group.go(options, [&, index, depth] {
            *own = index;
            require(wait_deep_down(depth, arrivals) == depth && *own == index);
            if (index % 8 != 0) return;
            try {
                throw std::range_error(std::to_string(index));
            } catch (const std::range_error& caught) {
                const std::exception_ptr before = std::current_exception();
                errno = index;
                yield();
                require(errno == index && std::current_exception() == before);
                require(caught.what() == std::to_string(index));
            }
        });
    }
    return members;
}

count stalls(dice& random) {
    const int sleepers = any_size(random, 3);
    in_parallel(random, sleepers, [](int, dice& own) {
        const timespec nap{0, a_moment(own).count() * 1000};
        require(nanosleep(&nap, nullptr) == 0);
        require(blocking([&] { return nanosleep(&nap, nullptr); }) == 0);
        const pin_thread pin;
        const int thread = gettid();
        sleep_for(a_moment(own));
        require(gettid() == thread);
        alignas(pin_thread) std::array<std::byte, sizeof(pin_thread)> room;
        if (roll(own, 16) == 0) new (room.data()) pin_thread; // the thread ends with the goroutine
    });
    return sleepers;
}

/// There are more than processors, and none calls gort or ends before all have begun. So it takes
/// preemption, which may come inside malloc, and must keep every register.
count hogs(dice& random) {
    const int total = procs() + any_size(random, 2);
    std::atomic<int> begun{0};
    in_parallel(random, total, [&](int index, dice&) {
        count rounds = 0;
        double halves = 0;
        for (++begun; begun.load(std::memory_order_relaxed) < total; ++rounds) {
            halves += 0.5;
            if (index % 2 == 0) require(std::string(letters(999)) == letters(999));
        }
        require(static_cast<count>(2 * halves) == rounds);
    });
    return total;
}

count resizing(dice& random) {
    const int usual = procs();
    const int usual_threads = set_max_threads(default_max_threads / 2);
    const chan<int> ball;
    wait_group partner;
    partner.go([ball] {
        for (const int hits : ball) ball.send(hits + 1);
    });
    const int changes = any_size(random, 3);
    int hits = 0;
    for (int change = 0; change < changes; ++change) {
        const int wanted = any_size(random, 4);
        set_procs(wanted);
        require(procs() == wanted);
        for (int rally = 0; rally < 100; ++rally) {
            ball.send(hits);
            hits = ball.recv().value();
        }
        if (roll(random, 4) == 0) set_default_procs();
    }
    ball.close();
    set_procs(usual);
    require(hits == 100 * changes && set_max_threads(usual_threads) == default_max_threads / 2);
    return changes;
}

count simulations(dice& random) {
    count ticks = 0;
    simulate({.seed = random()}, [&] {
        const cancel_scope day = with_timeout({}, 1h + 1s);
        const ticker clock_face(1min);
        wait_group counter;
        counter.go([&] {
            while (clock_face.channel().recv(day)) ++ticks;
        });
        wait_until_blocked();
        require(in_simulation() && !day.err());
    });
    require(ticks == 60);
    return ticks;
}

/// The failure is one of a check: any other abandons goroutines, whose stacks stay mapped.
count explorations(dice& random) {
    std::atomic<int> total{0};
    const auto lose_an_update = [&] {
        total = 0;
        wait_group group;
        for (int i = 0; i < 2; ++i) {
            group.go([&] {
                const int seen = total;
                yield();
                total = seen + 1;
            });
        }
    };
    const std::optional<failure> found =
        explore({.seed = random(), .has_failed = [&] { return total != 2; }}, lose_an_update);
    require(found && found->kind == failure_kind::check);
    simulate({.seed = found->seed}, lose_an_update);
    require(total == 1);
    return static_cast<count>(found->runs);
}

constinit mutex crowding; // ThreadSanitizer follows only a few thousand goroutines
constinit mutex processors;
constinit mutex simulator; // one is kept for each that have run at once, which looks like a leak

const enrolment of_scheduling{
    {"crowds", crowds, 1, &crowding},
    {"stalls", stalls},
    {"hogs", hogs, 32, &processors},
    {"resizing", resizing, 4, &processors},
    {"simulations", simulations, 1, &simulator},
    {"explorations", explorations, 1, &simulator},
};

} // namespace
} // namespace soak
