// GET with 200 commands in flight: goroutines on one client, against redis-benchmark and against
// threads on blocking hiredis. Each rival runs in several shapes, and is judged by its best.
#include "common/redis/flags.hpp"
#include "common/redis/local_redis.hpp"

#include <gort/wait_group.hpp>

#include <hiredis.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <stdexcept>

namespace {

using example::local_redis;

constexpr int in_flight = 200;
// The key that redis-benchmark asks for, and a value of its default size.
constexpr const char* key = "key:__rand_int__";
constexpr std::string_view value = "xxx";

/// `work` makes that many requests, and counts the right replies.
double rate_of(int requests, const std::function<void(std::atomic<int>&)>& work) {
    std::atomic<int> right = 0;
    const auto start = std::chrono::steady_clock::now();
    work(right);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    if (right != requests) throw std::runtime_error("some replies were wrong or missing");
    return requests / took.count();
}

double with_goroutines(const local_redis& server, int requests) {
    const int each = requests / in_flight;
    return rate_of(each * in_flight, [&](std::atomic<int>& right) {
        const gort::redis::client redis({.address = server.address()});
        const gort::cancel_scope ctx = gort::with_timeout({}, std::chrono::minutes(10));
        gort::wait_group callers;
        for (int i = 0; i < in_flight; ++i) {
            callers.go([&] {
                int count = 0;
                for (int j = 0; j < each; ++j) {
                    const auto got = redis.get(ctx, key);
                    count += got && *got == value ? 1 : 0;
                }
                right += count;
            });
        }
    });
}

int get_with_hiredis(int port, int requests) {
    redisContext* redis = redisConnect("127.0.0.1", port);
    int count = 0;
    for (int i = 0; i < requests && redis != nullptr && redis->err == 0; ++i) {
        std::array<const char*, 2> words{"GET", key};
        auto* got = static_cast<redisReply*>(redisCommandArgv(redis, 2, words.data(), nullptr));
        if (got == nullptr) break;
        count += got->type == REDIS_REPLY_STRING && got->str == value ? 1 : 0;
        freeReplyObject(got);
    }
    redisFree(redis);
    return count;
}

double with_threads(const local_redis& server, int requests, int threads) {
    const int each = std::max(requests / threads, 1);
    const int port = std::stoi(server.port());
    return rate_of(each * threads, [&](std::atomic<int>& right) {
        std::vector<std::jthread> pool(static_cast<std::size_t>(threads));
        for (auto& one : pool) one = std::jthread([&] { right += get_with_hiredis(port, each); });
    });
}

double with_redis_benchmark(const local_redis& server, int requests, int connections) {
    const example::temporary_directory files;
    const std::string output = files.path() + "/output";
    const example::child run({"redis-benchmark", "-h", "127.0.0.1", "-p", server.port(), "-t",
                              "get", "--csv", "-n", std::to_string(std::max(requests, in_flight)),
                              "-c", std::to_string(connections), "-P",
                              std::to_string(in_flight / connections)},
                             output);
    const int status = run.wait();
    const std::string table = example::contents_of(output);
    constexpr std::string_view row = R"("GET",")";
    const std::size_t found = table.find(row);
    if (status != 0 || found == std::string::npos) {
        throw std::runtime_error("redis-benchmark failed: " + table);
    }
    return std::stod(table.substr(found + row.size()));
}

struct contender {
    std::string name;
    std::function<double()> run;
    std::vector<double> rates = {}; // NOLINT(readability-redundant-member-init): may be left out
};

/// Prints each one's median, and returns the best.
double report(std::vector<contender>& shapes) {
    double best = 0;
    for (contender& each : shapes) {
        std::ranges::sort(each.rates);
        const double median = each.rates[each.rates.size() / 2];
        std::printf("%-32s %10.0f a second (%.0f to %.0f)\n", each.name.c_str(), median,
                    each.rates.front(), each.rates.back());
        best = std::max(best, median);
    }
    return best;
}

int compare(int requests, int rounds) {
    const local_redis server;
    const auto stored = gort::redis::client({.address = server.address()}).set({}, key, value);
    if (!stored) throw std::runtime_error(stored.error().message());

    // Without pipelining it is some ten times slower, so those runs are shorter.
    const int fewer = requests / 10;
    std::vector<contender> ours{
        {"200 goroutines, one client", [&] { return with_goroutines(server, requests); }}};
    std::vector<contender> benchmark;
    for (const int count : {1, 2, 4, in_flight}) {
        benchmark.push_back({"redis-benchmark -c " + std::to_string(count) + " -P " +
                                 std::to_string(in_flight / count),
                             [&, count] {
                                 return with_redis_benchmark(
                                     server, count == in_flight ? fewer : requests, count);
                             }});
    }
    std::vector<contender> pools;
    for (const int count : {8, 32, in_flight}) {
        pools.push_back({std::to_string(count) + " threads on hiredis",
                         [&, count] { return with_threads(server, fewer, count); }});
    }
    for (int round = 0; round < rounds; ++round) {
        for (auto* shapes : {&ours, &benchmark, &pools}) {
            for (contender& each : *shapes) each.rates.push_back(each.run());
        }
    }
    const double rate = report(ours);
    const double best_benchmark = report(benchmark);
    const double best_pool = report(pools);
    std::printf("\n%.0f%% of redis-benchmark's best, and %.1f times the best pool of threads\n",
                100 * rate / best_benchmark, rate / best_pool);
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    int requests = 1'000'000;
    int rounds = 7;
    return example::run_with_flags(
        argc, argv, "gort-redis-bench [FLAG...]\n\nTimes GET on a redis-server that it starts.",
        {{"requests", "N", "in one run", &requests, in_flight},
         {"rounds", "N", "interleaved runs of each", &rounds, 1}},
        [&] { return compare(requests, rounds); });
}
