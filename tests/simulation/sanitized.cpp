// Simulations under the sanitizers. With an argument it has a race; without, they must be silent.
#include "simulation/classic_bugs.hpp"

#include <gort/gort.hpp>

#include <thread>

using namespace std::chrono_literals;

int contested = 0;

namespace {

// A jump of the clock orders nothing.
void race_across_time() {
    for (const auto length : {1s, 2s}) {
        gort::go([length] {
            gort::sleep_for(length);
            ++contested;
        });
    }
    gort::sleep_for(3s);
}

bool behave() {
    int total = 0;
    bool sound = !gort::explore({.runs = 5}, [&] {
        gort::go([&] {
            ++total;
            gort::sleep_for(1s);
        });
        gort::wait_until_blocked();
        ++total;
        gort::sleep_for(2s);
        gort::after_func(1h, [kept = std::string(100, 'x')] {});
        gort::go([&] { ++total; });
    });
    for (const auto& bug : gort::test::classic_bugs()) {
        sound = sound && !gort::explore({.runs = 3}, [&] { bug.program(true); });
    }
    sound =
        sound && gort::explore([] {
            gort::go([] { throw std::runtime_error("abandons a goroutine that holds memory"); });
            const std::string held(100, 'x');
            gort::chan<std::string>().send(held);
        });
    return sound && total == 15;
}

} // namespace

int main(int argc, char** /*argv*/) { // NOLINT(bugprone-exception-escape): that fails the test too
    if (argc > 1) {
        gort::simulate(race_across_time);
        return 0;
    }
    bool other = false;
    std::thread beside([&] { other = behave(); });
    const bool own = behave();
    beside.join();
    return own && other && gort::run(behave) ? 0 : 1;
}
