// A producer and worker processes on a queue in Redis. job.cpp has both ends.
#include "job.hpp"

#include "common/redis/flags.hpp"

#include <gort/signal.hpp>

#include <iostream>

namespace {

constexpr const char* usage = R"(workers [produce | work | status] [FLAG...]

Alone, it starts a redis-server, a producer and worker processes, and checks that every job is done.
The other forms are the parts, for a Redis of yours, whose password is in REDIS_PASSWORD.)";

void print_status(const gort::context& ctx, const gort::redis::queue& jobs) {
    const auto counts = jobs.counts(ctx);
    if (!counts) throw std::runtime_error(counts.error().message());
    std::cout << counts->waiting << " waiting, " << counts->pending << " pending, " << counts->dead
              << " dead\n";
    const auto letters = jobs.dead_letters(ctx, 10);
    if (!letters) throw std::runtime_error(letters.error().message());
    for (const auto& each : *letters) std::cout << each.message_id << ": " << each.reason << '\n';
}

int play(std::string_view role, const workers::settings& chosen) {
    if (role.empty() != chosen.redis.empty()) {
        std::cerr << "workers: --redis goes with produce, work or status, and they need it\n";
        return 2;
    }
    const gort::cancel_scope running = gort::with_signals({});
    if (role.empty()) return workers::demonstrate(running, chosen);
    if (role == "produce")
        return workers::produce(running, open_queue(chosen), chosen.jobs) ? 0 : 130;
    if (role == "work") workers::work(running, chosen);
    if (role == "status") print_status(running, open_queue(chosen));
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    std::string_view role = argc > 1 ? argv[1] : "";
    if (role != "produce" && role != "work" && role != "status") role = {};
    const int skipped = role.empty() ? 0 : 1;
    workers::settings chosen;
    return example::run_with_flags(
        argc - skipped, argv + skipped, usage,
        {{"redis", "HOST:PORT", "for produce, work and status", &chosen.redis},
         {"jobs", "N", "to produce", &chosen.jobs, 1},
         {"results", "FILE", "where work appends them, if not to its output", &chosen.results},
         {"goroutines", "N", "in each worker", &chosen.goroutines, 1, 2'500},
         {"lease", "MS", "until a dead worker's jobs are taken over", &chosen.lease_ms, 300},
         {"processes", "N", "workers to start", &chosen.processes, 1, 100},
         {"kills", "N", "times to kill -9 a worker", &chosen.kills},
         {"restarts", "N", "times to kill -9 Redis and restart it", &chosen.restarts}},
        [&] { return play(role, chosen); });
}
