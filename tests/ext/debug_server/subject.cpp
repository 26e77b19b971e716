// A service to look into. It prints its debug server's address, and runs until SIGTERM.
#include "monitoring/work.hpp"

#include <gort/debug_server.hpp>
#include <gort/gort.hpp>

#include <cstdio>
#include <cstdlib>

using namespace std::chrono_literals;

namespace planted {

[[gnu::noinline]] void stuck_function(const gort::context& running) {
    static_cast<void>(running.done().recv());
}

} // namespace planted

int main() {
    const gort::cancel_scope running = gort::with_signals({});
    auto& metrics = gort::prometheus::default_registry();
    metrics.add_counters("orders_total", "Orders taken.", {"item"}).with({"a \"b\"\n\xff"}).add(42);
    metrics.add_histogram("order_seconds", "Time for an order.").observe(3ms);

    const gort::flight_recorder recent;
    std::atomic<int> checks{0};
    const auto health = [&](const gort::context&) { return ++checks == 1 ? "warming up" : ""; };
    const gort::debug_server debug(
        "127.0.0.1:0", {.health = health, .flight = &recent, .max_trace_bytes = 20'000});
    try {
        const gort::debug_server second(debug.address().to_string());
        return EXIT_FAILURE;
    } catch (const std::system_error& refusal) {
        if (refusal.code() != std::errc::address_in_use) throw;
    }

    gort::wait_group all;
    for (int i = 0; i < 5; ++i) all.go([&] { planted::stuck_function(running); });
    all.go([&] {
        while (gort::sleep_for(running, 30ms)) {
            gort::trace_mark("planted mark");
            for (int i = 0; i < 100; ++i) gort::go([] {});
            planted::hot_function(10ms);
        }
    });
    std::printf("%s\n", debug.address().to_string().c_str());
    std::fflush(stdout);
}
