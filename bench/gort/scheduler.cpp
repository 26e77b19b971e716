#include "workloads.hpp"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <fstream>
#include <sstream>
#include <string>

#include <sys/resource.h>

namespace bench {
namespace {

using namespace std::chrono_literals;
using gort::chan;
using gort::clock;
using microseconds = std::chrono::duration<double, std::micro>;

void skynet_node(const gort::send_chan<int64_t>& out, int64_t first, int64_t count) {
    if (count == 1) {
        out.send(first);
        return;
    }
    const int64_t children = std::min<int64_t>(10, count);
    const chan<int64_t> in(children);
    for (int64_t i = 0; i < children; ++i) {
        const int64_t from = count * i / children;
        const int64_t to = count * (i + 1) / children;
        gort::go(skynet_node, in, first + from, to - from);
    }
    int64_t sum = 0;
    for (int64_t i = 0; i < children; ++i) sum += in.recv().value_or(0);
    out.send(sum);
}

std::chrono::duration<double, std::nano> processor_time() {
    rusage usage{};
    if (getrusage(RUSAGE_SELF, &usage) != 0) fail("getrusage failed");
    return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

int64_t memory_bytes() {
    std::ifstream status("/proc/self/status");
    if (!status) fail("cannot read /proc/self/status");
    int64_t bytes = 0;
    for (std::string line; std::getline(status, line);) {
        std::string field;
        int64_t kib = 0;
        std::istringstream(line) >> field >> kib;
        if (field == "VmRSS:" || field == "VmPTE:") bytes += kib * 1024;
    }
    return bytes;
}

int64_t park(int64_t n, const auto& while_parked) {
    gort::wait_group started;
    gort::wait_group done;
    std::atomic<int64_t> released = 0;
    const chan<gort::unit> gate;
    started.add(n);
    for (int64_t i = 0; i < n; ++i) {
        done.go([&] {
            started.done();
            gate.recv();
            ++released;
        });
    }
    started.wait();
    while_parked();
    gate.close();
    done.wait();
    return released;
}

result lateness(int64_t n, int others, void (*disturb)()) {
    std::atomic<bool> stop = false;
    gort::wait_group group;
    for (int i = 0; i < others; ++i) {
        group.go([&] {
            while (!stop) disturb();
        });
    }
    std::vector<clock::duration> late(static_cast<std::size_t>(n));
    for (auto& sample : late) {
        const auto start = clock::now();
        gort::sleep_for(1ms);
        sample = clock::now() - start - 1ms;
    }
    stop = true;
    group.wait();
    std::ranges::sort(late);
    return {microseconds(late[(late.size() - 1) * 99 / 100]).count(), "p99-us", std::ssize(late)};
}

} // namespace

int64_t spawn(int64_t n) {
    std::vector<int64_t> slots(1000);
    for (int64_t batch = 0; batch < n / std::ssize(slots); ++batch) {
        gort::wait_group group;
        for (std::size_t i = 0; i < slots.size(); ++i) {
            group.go([&slots, i] { slots[i] += static_cast<int64_t>(i); });
        }
        group.wait();
    }
    return total(slots);
}

int64_t skynet(int64_t n) {
    const chan<int64_t> root(1);
    gort::go(skynet_node, root, int64_t{0}, n);
    return root.recv().value_or(0);
}

int64_t yield(int64_t n) {
    return in_parallel(8, [n](int64_t) {
        int64_t turns = 0;
        for (; turns < n / 8; ++turns) gort::yield();
        return turns;
    });
}

result sleepers(int64_t n) {
    const auto before = processor_time();
    const int64_t sleeps = in_parallel(n, [](int64_t id) {
        int64_t round = 0;
        for (; round < 10; ++round) {
            gort::sleep_for(std::chrono::milliseconds(20 + (id * 7 + round * 13) % 60));
        }
        return round;
    });
    return {(processor_time() - before).count() / static_cast<double>(sleeps), "cpu-ns/op", sleeps};
}

int64_t parked_time(int64_t n) {
    return park(n, [] {});
}

result parked_memory(int64_t n) {
    const int64_t before = memory_bytes();
    int64_t during = 0;
    const int64_t released = park(n, [&] {
        gort::sleep_for(1s);
        during = memory_bytes();
    });
    return {static_cast<double>(during - before) / static_cast<double>(n), "bytes/goroutine",
            released};
}

result wake_under_hogs(int64_t n) {
    return lateness(n, 2 * gort::procs(), [] {});
}

// The call is not announced to gort, just as it is not in a library that knows nothing of it.
result wake_under_blocking(int64_t n) {
    return lateness(n, 64, [] {
        const timespec length{.tv_sec = 0, .tv_nsec = 20'000'000};
        nanosleep(&length, nullptr);
    });
}

result handoff(int64_t n) {
    const chan<clock::time_point> stamps;
    std::vector<clock::duration> waits;
    waits.reserve(static_cast<std::size_t>(n));
    gort::wait_group receiver;
    receiver.go([&] {
        for (const clock::time_point stamp : stamps) waits.push_back(clock::now() - stamp);
    });
    for (int64_t i = 0; i < n; ++i) {
        const auto stamp = clock::now();
        stamps.send(stamp);
        while (clock::now() - stamp < 500us) {
        }
    }
    stamps.close();
    receiver.wait();
    std::ranges::sort(waits);
    return {microseconds(waits[waits.size() / 2]).count(), "p50-us", std::ssize(waits)};
}

} // namespace bench
