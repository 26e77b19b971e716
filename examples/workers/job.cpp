#include "job.hpp"

#include "common/redis/flags.hpp"

#include <gort/redis/consumer.hpp>
#include <gort/sleep.hpp>
#include <gort/wait_group.hpp>

#include <charconv>
#include <cstdio>
#include <iostream>
#include <memory>

namespace workers {
namespace {

namespace redis = gort::redis;
using namespace std::chrono_literals;

bool may_pass(const redis::error& failure) {
    return failure == redis::errc::unavailable || failure == redis::errc::outcome_unknown;
}

redis::result<void> perform(const gort::context& ctx, redis::message& job, std::FILE* results) {
    const std::string_view body = job.body();
    int number = 0;
    const auto [end, failure] = std::from_chars(body.begin(), body.end(), number);
    if (failure != std::errc() || end != body.end() || number < 1) {
        return job.reject(ctx, "it is not a positive number");
    }
    // The result is out of this process before the acknowledgement, so a kill can only repeat it.
    const std::string line = result_of(number) + '\n';
    if (std::fputs(line.c_str(), results) < 0) {
        return job.fail(ctx, "cannot write its result: " + std::system_category().message(errno));
    }
    // An acknowledgement is safe to repeat, and doing so saves doing the job again.
    for (;;) {
        auto recorded = job.ack(ctx);
        if (recorded || !may_pass(recorded.error()) || ctx.err()) return recorded;
    }
}

} // namespace

redis::queue open_queue(const settings& chosen) {
    return {redis::client(example::redis_options(chosen.redis)),
            "collatz",
            {.lease = std::chrono::milliseconds(chosen.lease_ms)}};
}

std::string result_of(int number) {
    int steps = 0;
    for (auto n = static_cast<std::uint64_t>(number); n != 1; ++steps) {
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    }
    return std::to_string(number) + ' ' + std::to_string(steps);
}

bool produce(const gort::context& ctx, const redis::queue& jobs, int count) {
    for (int next = 1; next <= count && !ctx.err();) {
        std::vector<std::string> batch;
        for (; next <= count && batch.size() < 100; ++next) batch.push_back(std::to_string(next));
        // When the outcome is unknown the choice is the caller's. Here a duplicate does no harm.
        for (;;) {
            const auto pushed = jobs.push_all(ctx, batch);
            if (pushed || ctx.err()) break;
            if (!may_pass(pushed.error())) throw std::runtime_error(pushed.error().message());
            std::cerr << "producer: " + pushed.error().message() + "; trying again\n";
        }
    }
    return !ctx.err();
}

void work(const gort::context& ctx, const settings& chosen) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> results(
        std::fopen(chosen.results.empty() ? "/dev/stdout" : chosen.results.c_str(), "ae"),
        std::fclose);
    if (!results) throw std::system_error(errno, std::system_category(), chosen.results);
    std::setvbuf(results.get(), nullptr, _IONBF, 0);

    const gort::cancel_scope finishing = gort::with_cancel({});
    const redis::consumer source(ctx, open_queue(chosen), {.prefetch = 4 * chosen.goroutines});
    gort::wait_group hands;
    for (int i = 0; i < chosen.goroutines; ++i) {
        hands.go([&] {
            for (redis::message job : source.messages()) {
                if (const auto settled = perform(finishing, job, results.get()); !settled) {
                    std::cerr << "job " + job.id() + ": " + settled.error().message() + '\n';
                }
            }
        });
    }
    ctx.done().recv();
    const gort::cancel_scope patience = gort::with_timeout({}, 3s);
    if (!hands.wait(patience)) finishing.cancel();
}

} // namespace workers
