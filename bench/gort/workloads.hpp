// The workloads of bench/go, ported line by line. See there for what each one measures.
#pragma once

#include <gort/gort.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

namespace bench {

using std::int64_t;

struct result {
    double value;
    std::string_view unit;
    int64_t checksum;
};

struct workload {
    std::string_view name;
    double size;
    result (*run)(int64_t n);
};

template <int64_t (*Body)(int64_t)>
result per_op(int64_t n) {
    const auto start = gort::clock::now();
    const int64_t checksum = Body(n);
    const std::chrono::duration<double, std::nano> elapsed = gort::clock::now() - start;
    return {elapsed.count() / static_cast<double>(n), "ns/op", checksum};
}

std::span<const workload> wide_workloads();

// These return a checksum, and are timed from outside.
int64_t spawn(int64_t n);
int64_t skynet(int64_t n);
int64_t yield(int64_t n);
int64_t ping_pong(int64_t n);
int64_t ring(int64_t n);
int64_t sieve(int64_t n);
int64_t spsc(int64_t n);
int64_t mpmc(int64_t n);
int64_t pipeline(int64_t n);
int64_t select_four(int64_t n);
int64_t select_timeout(int64_t n);
int64_t mutex(int64_t n);
int64_t rw_mutex(int64_t n);
int64_t contexts(int64_t n);
int64_t parked_time(int64_t n);
int64_t echo(int64_t n);
int64_t bulk(int64_t n);
int64_t churn(int64_t n);
int64_t udp(int64_t n);
int64_t echo_one(int64_t n);

result sleepers(int64_t n);
result parked_memory(int64_t n);
result handoff(int64_t n);
result wake_under_hogs(int64_t n);
result wake_under_blocking(int64_t n);

[[noreturn]] void fail(std::string_view why);

inline int64_t total(const std::vector<int64_t>& parts) {
    return std::reduce(parts.begin(), parts.end());
}

/// Runs `body(id)` on `count` goroutines and adds up what they return.
template <class Body>
int64_t in_parallel(int64_t count, const Body& body) {
    std::vector<int64_t> parts(static_cast<std::size_t>(count));
    gort::wait_group group;
    for (int64_t id = 0; id < count; ++id) {
        group.go([&parts, &body, id] { parts[static_cast<std::size_t>(id)] = body(id); });
    }
    group.wait();
    return total(parts);
}

} // namespace bench
