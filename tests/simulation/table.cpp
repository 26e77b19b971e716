// Prints the table of docs/simulation.md, and how fast a five-goroutine test is explored.
#include "sched/census.hpp"
#include "simulation/classic_bugs.hpp"

#include <gort/gort.hpp>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;
using gort::test::classic_bug;

/// In a process of its own, since the bug may end it or leave it hanging.
bool ordinary_run_fails(const classic_bug& bug) {
    if (::fork() == 0) {
        const rlimit no_core_file{0, 0};
        ::setrlimit(RLIMIT_CORE, &no_core_file);
        ::close(STDERR_FILENO);
        gort::go(bug.program, false);
        std::set_terminate([] { std::_Exit(1); }); // spares most runs the time of a dump
        for (int still = 0; still < 8; std::this_thread::sleep_for(500us)) {
            const auto census = gort::detail::take_census();
            if (census.live == 0) std::_Exit(0);
            still = census.live == census.waiting ? still + 1 : 0;
        }
        std::_Exit(1);
    }
    int status = 0;
    ::wait(&status);
    return status != 0;
}

void five_goroutines() {
    const gort::chan<int> values(1);
    gort::mutex lock;
    gort::wait_group group;
    for (int i = 0; i < 2; ++i) {
        group.go([&] {
            for (int value = 0; value < 3; ++value) values.send(value);
        });
        group.go([&] {
            for (int count = 0; count < 3; ++count) {
                values.recv();
                const gort::lock_guard hold(lock);
            }
        });
    }
}

} // namespace

int main() { // NOLINT(bugprone-exception-escape)
    const auto start = gort::clock::now();
    if (gort::explore({.runs = 100'000}, five_goroutines)) return 1;
    std::cout
        << 100'000 * 1s / (gort::clock::now() - start) << " schedules a second\n\n"
        << "| bug | median runs | most runs | ordinary runs that hit it |\n|---|--:|--:|--:|\n";
    for (const classic_bug& bug : gort::test::classic_bugs()) {
        int hits = 0;
        for (int run = 0; run < 1000; ++run) hits += ordinary_run_fails(bug) ? 1 : 0;
        std::vector<std::size_t> runs;
        for (std::uint64_t seed = 1; seed <= 101; ++seed) {
            const auto found =
                gort::explore({.runs = 100'000, .seed = seed}, [&] { bug.program(false); });
            if (!found) return 1;
            runs.push_back(found->runs);
        }
        std::ranges::sort(runs);
        std::cout << "| " << bug.name << " | " << runs[runs.size() / 2] << " | " << runs.back()
                  << " | " << hits << " |\n"
                  << std::flush;
    }
}
