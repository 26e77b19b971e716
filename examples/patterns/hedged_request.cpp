// If the first replica is slow to answer, a second is asked too. The loser is cancelled.
#include <gort/gort.hpp>

#include <chrono>
#include <iostream>
#include <string>

namespace {

using namespace std::chrono_literals;

struct replica {
    std::string name;
    std::chrono::milliseconds latency;
};

std::string ask(const gort::context& stop, const replica& server) {
    gort::sleep_for(stop, server.latency).value();
    return "answered by " + server.name;
}

std::string ask_hedged(const gort::context& ctx, const replica& primary, const replica& backup) {
    return gort::with_tasks(ctx, [&](gort::task_group& group) {
        const auto first =
            group.spawn([&](const gort::context& stop) { return ask(stop, primary); });
        const auto second = group.spawn([&](const gort::context& stop) {
            gort::sleep_for(stop, 10ms).value();
            return ask(stop, backup);
        });
        std::string answer = gort::select(gort::on_done(first, [&] { return first.get(); }),
                                          gort::on_done(second, [&] { return second.get(); }));
        group.cancel();
        return answer;
    });
}

} // namespace

int main() {
    std::cout << ask_hedged({}, {"primary", 1ms}, {"backup", 1h}) << '\n';
    std::cout << ask_hedged({}, {"primary", 1h}, {"backup", 1ms}) << '\n';
}
