// A seeded mix of every feature. Fails if a total is wrong, an episode hangs, or what the process
// holds does not return to its baseline, first with the runtime at rest and then with it shut down.
// Usage: gort-soak SECONDS [SEED [PART OF THE EPISODES' NAMES]]
#include "episodes.hpp"
#include "holdings.hpp"

#include <unistd.h>

#include <atomic>
#include <deque>
#include <iostream>
#include <thread>

namespace soak {
namespace {

class mix {
public:
    mix(std::uint64_t seed, std::string_view wanted) : seeds_(seed) {
        for (const episode& one : episodes()) {
            if (std::string_view(one.name).contains(wanted)) parts_.emplace_back(one);
        }
        if (parts_.empty()) throw std::invalid_argument("no episode has that name");
    }

    /// Alone, so that what an episode makes on first use is made by one goroutine.
    void play_each() {
        for (part& one : parts_) {
            dice random(seeds_());
            within_limit([&](wait_group& group) { group.go([&] { one.play(random); }); });
        }
    }

    /// From one to a dozen episodes at a time, since a lone one takes other paths than a crowd.
    void play_round() {
        within_limit([&](wait_group& group) {
            const bool is_alone = seeds_() % 2 == 0;
            for (auto players = is_alone ? 1 : 1 + (seeds_() % 12); players != 0; --players) {
                group.go([this, seed = seeds_()] {
                    std::mt19937_64 turns(seed);
                    for (int turn = 0; turn < 8; ++turn) {
                        part& next = parts_[turns() % parts_.size()];
                        next.offer_turn(dice(turns()));
                    }
                });
            }
        });
    }

    void print_totals() const {
        for (const part& one : parts_) {
            std::cout << one.what.name << ": " << one.runs << " runs counted " << one.counted
                      << " in " << one.microseconds / 1000 << " ms\n";
        }
        const metrics_snapshot runtime = read_metrics();
        std::cout << runtime.goroutines_started << " goroutines, " << runtime.steals << " steals, "
                  << runtime.preemptions << " preemptions, " << runtime.handovers << " handovers\n"
                  << std::flush;
    }

private:
    struct part {
        explicit part(const episode& given) : what(given) {}

        void play(dice& random) {
            const auto began = clock::now();
            // Relaxed, or the race detector would take all episodes to be in order.
            counted.fetch_add(what.run(random), std::memory_order_relaxed);
            runs.fetch_add(1, std::memory_order_relaxed);
            microseconds.fetch_add((clock::now() - began) / 1us, std::memory_order_relaxed);
        }

        void offer_turn(dice random) {
            if (roll(random, what.rarity) != 0) return;
            if (what.needs != nullptr && !what.needs->try_lock()) return;
            if (roll(random, 16) == 0) {
                std::thread([&] { play(random); }).join();
            } else {
                run({.name = what.name}, [&] { play(random); });
            }
            if (what.needs != nullptr) what.needs->unlock();
        }

        episode what;
        std::atomic<count> runs{0};
        std::atomic<count> counted{0};
        std::atomic<count> microseconds{0};
    };

    static void within_limit(const std::function<void(wait_group&)>& start) {
        alarm(static_cast<unsigned>(2 * hang_limit.count())); // in case gort's timers hang too
        wait_group group;
        start(group);
        if (!group.wait(with_timeout({}, hang_limit))) fail("an episode hangs");
    }

    std::mt19937_64 seeds_;
    std::deque<part> parts_;
};

/// An abandoned look-up outlasts its episode, and shutdown() waits only a second.
void stop_runtime() {
    const auto give_up = clock::now() + hang_limit;
    while (read_metrics().goroutines() != 0) {
        if (clock::now() > give_up) fail("goroutines remain");
        std::this_thread::sleep_for(1ms);
    }
    shutdown();
}

void repeat_for(std::chrono::milliseconds length, const std::function<void()>& step) {
    for (const auto end = clock::now() + length; clock::now() < end;) step();
}

} // namespace
} // namespace soak

int main(int argc, char** argv) { // NOLINT(bugprone-exception-escape): that fails the test too
    using namespace soak;
    if (argc < 2 || argc > 4) {
        std::cerr << "Usage: gort-soak SECONDS [SEED [PART OF THE EPISODES' NAMES]]\n";
        return 2;
    }
    settle_caches();
    const std::chrono::milliseconds tenth = std::stoi(argv[1]) * 100ms;
    mix all(argc > 2 ? std::stoull(argv[2]) : 1, argc > 3 ? argv[3] : "");

    all.play_each();
    repeat_for(tenth, [&] { all.play_round(); });
    stop_runtime();
    const std::vector<holding> baseline = take_stock();

    repeat_for(tenth, [&] { all.play_round(), stop_runtime(); });
    // A shutdown frees much, so most of the time passes without one, as in a server.
    repeat_for(8 * tenth, [&] { all.play_round(); });
    all.print_totals();
    require_baseline(baseline, runtime_is::running);
    stop_runtime();
    require_baseline(baseline, runtime_is::stopped);
}
