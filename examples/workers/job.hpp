// The work: each job is a number, and its result is a line with the number's Collatz steps.
#pragma once

#include <gort/context.hpp>
#include <gort/redis/queue.hpp>

#include <string>

namespace workers {

struct settings {
    std::string redis;
    std::string results;
    int jobs = 10'000;
    int processes = 3;
    int goroutines = 16;
    int lease_ms = 2'000;
    int kills = 0;
    int restarts = 0;
};

gort::redis::queue open_queue(const settings& chosen);

/// Without the line's end.
std::string result_of(int number);

/// Queues the numbers from 1 to `count`, through any outage. False if it was cancelled.
bool produce(const gort::context& ctx, const gort::redis::queue& jobs, int count);

/// Appends results to their file until `ctx` is done, and finishes the jobs in hand.
void work(const gort::context& ctx, const settings& chosen);

/// Runs a Redis, a producer and worker processes, kills some, and checks the results. Returns the
/// exit status.
int demonstrate(const gort::context& ctx, settings chosen);

} // namespace workers
