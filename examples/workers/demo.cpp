#include "job.hpp"

#include "common/redis/local_redis.hpp"

#include <gort/select.hpp>
#include <gort/sleep.hpp>
#include <gort/task_group.hpp>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iostream>

namespace workers {
namespace {

using namespace std::chrono_literals;

class cluster {
public:
    explicit cluster(settings chosen) : chosen_(std::move(chosen)) {
        chosen_.redis = redis_.address();
        chosen_.results = files_.path() + "/results";
        for (int i = 0; i < chosen_.processes; ++i) workers_.push_back(start_worker());
    }

    [[nodiscard]] const settings& chosen() const { return chosen_; }

    /// The kills and restarts are spread evenly over the work, of which `share` is done.
    void disturb(double share) {
        if (kills_ < chosen_.kills && share * (chosen_.kills + 1) >= kills_ + 1) {
            auto& victim = workers_[static_cast<std::size_t>(kills_++) % workers_.size()];
            victim->signal(SIGKILL);
            victim = start_worker();
        }
        // A little earlier, so that the first finds the producer at work.
        if (restarts_ < chosen_.restarts && share * chosen_.restarts >= restarts_ + 0.02) {
            ++restarts_;
            redis_.kill();
            redis_.start();
        }
    }

    void check_workers() const {
        for (const auto& each : workers_) {
            if (gort::select(gort::on_recv(each->ended()), gort::otherwise()) != 0) continue;
            throw std::runtime_error("a worker ended with status " + std::to_string(each->wait()));
        }
    }

    void stop_workers() const {
        for (const auto& each : workers_) each->signal(SIGTERM);
        for (const auto& each : workers_) each->wait();
    }

    [[nodiscard]] std::string disturbances() const {
        return std::to_string(kills_) + " workers killed, " + std::to_string(restarts_) +
               " restarts of Redis";
    }

private:
    [[nodiscard]] std::unique_ptr<example::child> start_worker() const {
        return std::make_unique<example::child>(std::vector<std::string>{
            "/proc/self/exe", "work", "--redis", chosen_.redis, "--results", chosen_.results,
            "--lease", std::to_string(chosen_.lease_ms), "--goroutines",
            std::to_string(chosen_.goroutines)});
    }

    settings chosen_;
    example::temporary_directory files_;
    example::local_redis redis_{{"--appendonly", "yes", "--appendfsync", "always", "--save", ""}};
    std::vector<std::unique_ptr<example::child>> workers_;
    int kills_ = 0;
    int restarts_ = 0;
};

/// Follows the file of results, which Redis has no hand in.
class tally {
public:
    explicit tally(const settings& chosen)
        : file_(chosen.results, std::ios::in | std::ios::app),
          seen_(static_cast<std::size_t>(chosen.jobs) + 1) {}

    void catch_up() {
        file_.clear();
        for (std::string piece; std::getline(file_, piece);) {
            line_ += piece;
            if (!file_.eof()) count(std::exchange(line_, {}));
        }
    }

    int done = 0;
    int repeated = 0;
    int wrong = 0;

private:
    void count(const std::string& line) {
        const std::size_t number = std::strtoul(line.c_str(), nullptr, 10);
        if (number < 1 || number >= seen_.size() || line != result_of(static_cast<int>(number))) {
            ++wrong;
            return;
        }
        ++(seen_[number] ? repeated : done);
        seen_[number] = true;
    }

    std::fstream file_;
    std::string line_;
    std::vector<bool> seen_;
};

} // namespace

int demonstrate(const gort::context& ctx, settings chosen) {
    cluster all(std::move(chosen));
    const int count = all.chosen().jobs;
    const gort::redis::queue jobs = open_queue(all.chosen());
    tally results(all.chosen());
    const auto start = gort::clock::now();

    std::atomic<bool> produced = false;
    std::int64_t dead = 0;
    gort::with_tasks(ctx, [&](gort::task_group& group) {
        group.go([&](const gort::context& stop) { produced = produce(stop, jobs, count); });
        for (bool drained = false; !drained && gort::sleep_for(group.context(), 5ms);) {
            if (produced) {
                const auto left = jobs.counts(ctx);
                drained = left && left->waiting + left->pending == 0;
                if (left) dead = left->dead;
            }
            results.catch_up();
            all.check_workers();
            all.disturb(static_cast<double>(results.done) / count);
        }
    });
    if (ctx.err()) return 130;
    const auto took = std::chrono::round<std::chrono::milliseconds>(gort::clock::now() - start);
    all.stop_workers();

    std::cout << results.done << " of " << count << " jobs done in " << took.count() << " ms, with "
              << all.disturbances() << '\n'
              << count - results.done << " lost, " << results.wrong << " wrong, " << dead
              << " dead letters, " << results.repeated << " done again\n";
    return results.done == count && results.wrong == 0 ? 0 : 1;
}

} // namespace workers
