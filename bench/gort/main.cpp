// gort's side of the comparison with Go: the same arguments, output line and checksums as bench/go.
//
//     gort-bench WORKLOAD [SCALE]   runs one; SCALE multiplies its size (default 1)
//     gort-bench list               names them
#include "workloads.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <exception>
#include <iomanip>
#include <iostream>
#include <span>
#include <string>

namespace bench {
namespace {

#if defined(GORT_WIDE_ROWS) // as bench/go with -tags wide
const auto workloads = wide_workloads();
#elif defined(GORT_NETWORK_ROWS) // as bench/go with -tags network
constexpr auto workloads = std::to_array<workload>({
    {"bulk", 40'000, per_op<bulk>},
    {"churn", 10'000, per_op<churn>},
    {"udp", 100'000, per_op<udp>},
    {"echo-one", 50'000, per_op<echo_one>},
});
#else
constexpr auto workloads = std::to_array<workload>({
    {"spawn", 2'000'000, per_op<spawn>},
    {"skynet", 1'000'000, per_op<skynet>},
    {"yield", 4'000'000, per_op<yield>},
    {"pingpong", 2'000'000, per_op<ping_pong>},
    {"ring", 4'000'000, per_op<ring>},
    {"sieve", 3'000, per_op<sieve>},
    {"spsc", 10'000'000, per_op<spsc>},
    {"mpmc", 8'000'000, per_op<mpmc>},
    {"pipeline", 1'000'000, per_op<pipeline>},
    {"select", 2'000'000, per_op<select_four>},
    {"timeout", 1'000'000, per_op<select_timeout>},
    {"mutex", 16'000'000, per_op<mutex>},
    {"rwmutex", 16'000'000, per_op<rw_mutex>},
    {"context", 1'000'000, per_op<contexts>},
    {"sleepers", 100'000, sleepers},
    {"parked-time", 500'000, per_op<parked_time>},
    {"parked-memory", 500'000, parked_memory},
    {"echo", 200'000, per_op<echo>},
    {"handoff", 1'000, handoff},
    {"wake-under-hogs", 100, wake_under_hogs},
    {"wake-under-blocking", 500, wake_under_blocking},
});
#endif

double parse_scale(std::string_view text) {
    constexpr double max_scale = 1e9; // keeps every size within 64 bits
    double scale = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), scale);
    const bool valid = error == std::errc{} && end == text.end() && scale > 0 && scale <= max_scale;
    if (!valid) fail("SCALE must be a positive number, at most 1e9");
    return scale;
}

void run_command(std::span<char*> arguments) {
    if (arguments.size() < 2) fail("usage: gort-bench WORKLOAD [SCALE] | list");
    const std::string name = arguments[1];
    const double scale = arguments.size() > 2 ? parse_scale(arguments[2]) : 1;
    if (name == "list") {
        for (const workload& each : workloads) std::cout << each.name << '\n';
        return;
    }
    const auto chosen = std::ranges::find(workloads, name, &workload::name);
    if (chosen == workloads.end()) fail("no such workload: " + name);

    const auto n = std::max<int64_t>(1, static_cast<int64_t>(chosen->size * scale));
    const result measured = gort::run([&] { return chosen->run(n); });
    std::cout << name << ' ' << std::fixed << std::setprecision(1) << measured.value << ' '
              << measured.unit << ' ' << measured.checksum << '\n';
}

} // namespace

void fail(std::string_view why) {
    std::cerr << why << '\n';
    std::quick_exit(2);
}

} // namespace bench

int main(int argc, char** argv) {
    try {
        bench::run_command({argv, static_cast<std::size_t>(argc)});
    } catch (const std::exception& error) {
        bench::fail(error.what());
    }
}
