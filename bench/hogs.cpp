// What preemption costs, and how well it keeps the cap. GORT_PROCS applies.
//
//   gort-bench-hogs loops COUNT          endless loops: cores used, and when the last first ran
//   gort-bench-hogs batch COUNT MILLIS   jobs of that length: goroutines against a thread pool
#include <gort/gort.hpp>

#include <atomic>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;

double seconds_since(gort::clock::time_point start) {
    return std::chrono::duration<double>(gort::clock::now() - start).count();
}

std::ptrdiff_t thread_count() {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
}

[[gnu::noinline]] void compute(std::uint64_t steps) {
    for (std::uint64_t state = 1; steps != 0; --steps) {
        state = (state * 6364136223846793005U) + 1;
        asm volatile("" : "+r"(state));
    }
}

void loops(int count) {
    std::atomic<int> begun = 0;
    std::atomic<bool> stop = false;
    const auto start = gort::clock::now();
    gort::wait_group group;
    for (int i = 0; i < count; ++i) {
        group.go([&] {
            for (++begun; !stop;) compute(1000);
        });
    }
    while (begun < count) std::this_thread::sleep_for(10ms);
    std::cout << "all began within " << seconds_since(start) << " s; ";
    std::this_thread::sleep_until(start + 5s);
    const double used = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
    std::cout << used / seconds_since(start) << " cores, " << thread_count() << " threads\n";
    stop = true;
}

void batch(int count, int millis) {
    constexpr std::uint64_t trial = 200'000'000;
    auto start = gort::clock::now();
    compute(trial);
    const auto steps = static_cast<std::uint64_t>(trial * 1e-3 * millis / seconds_since(start));

    start = gort::clock::now();
    std::atomic<int> left = count;
    std::vector<std::jthread> pool(static_cast<std::size_t>(gort::procs()));
    for (auto& thread : pool) {
        thread = std::jthread([&] {
            while (--left >= 0) compute(steps);
        });
    }
    pool.clear();
    const double pooled = seconds_since(start);

    start = gort::clock::now();
    const gort::chan<gort::unit> finished;
    gort::go([=] {
        gort::wait_group group;
        for (int i = 0; i < count; ++i) group.go(compute, steps);
        group.wait();
        finished.close();
    });
    std::ptrdiff_t most = 0;
    while (gort::select(gort::on_recv(finished), gort::on_timeout(100ms)) != 0) {
        most = std::max(most, thread_count());
    }
    const double own = seconds_since(start);
    std::cout << "pool " << pooled << " s, goroutines " << own << " s (" << own / pooled
              << "x), at most " << most << " threads\n";
}

} // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 2 && words[0] == "loops") {
        loops(std::stoi(words[1]));
    } else if (words.size() == 3 && words[0] == "batch") {
        batch(std::stoi(words[1]), std::stoi(words[2]));
    } else {
        throw std::invalid_argument("usage: loops COUNT | batch COUNT MILLIS");
    }
} catch (const std::exception& error) {
    std::cerr << "gort-bench-hogs: " << error.what() << '\n';
    return 2;
}
