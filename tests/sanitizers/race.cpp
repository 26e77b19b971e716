// Two goroutines write one variable, and nothing that Go's memory model counts orders them. They
// share one processor and so one thread, which ThreadSanitizer would take for an order.
// Usage: race WAY, where WAY names what lies between the writes.
#include <gort/gort.hpp>

#include <chrono>
#include <functional>
#include <map>
#include <string_view>

namespace {

volatile int contested = 0;

void race_around(const std::function<void()>& no_order) {
    gort::wait_group group;
    for (int i = 0; i < 2; ++i) {
        group.go([&no_order, i] {
            no_order();
            contested = i;
            no_order();
        });
    }
}

} // namespace

int main(int argc, char** argv) {
    using namespace std::chrono_literals;
    const gort::chan<int> idle;
    const gort::cancel_scope live = gort::with_cancel({});
    const std::map<std::string_view, std::function<void()>> ways{
        {"nothing", [] {}},
        {"yield", [] { gort::yield(); }},
        {"sleep", [] { gort::sleep_for(1ms); }},
        {"live_context",
         [&live] {
             const gort::cancel_scope own = gort::with_timeout(live, 1h);
             static_cast<void>(gort::sleep_for(live, 1ms));
             gort::select(gort::on_done(own), gort::on_recv(live.done()), gort::otherwise());
         }},
        {"failed_receive", [&idle] {
             static_cast<void>(idle.try_recv());
             gort::select(gort::on_recv(idle), gort::otherwise());
         }}};
    if (argc != 2 || !ways.contains(argv[1])) return 2;
    gort::run([&] { race_around(ways.at(argv[1])); });
}
