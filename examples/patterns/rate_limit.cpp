// A token bucket: a burst is let through at once, and the rest at a steady rate.
#include <gort/gort.hpp>

#include <chrono>
#include <iostream>

namespace {

using namespace std::chrono_literals;

class rate_limiter {
public:
    rate_limiter(gort::interval period, int burst) : tokens_(burst) {
        for (int i = 0; i < burst; ++i) tokens_.send({});
        refiller_.go([this, ticks = gort::ticker(period)](const gort::context& stop) {
            while (ticks.channel().recv(stop)) static_cast<void>(tokens_.try_send({}));
        });
    }

    gort::result<gort::unit> admit(const gort::context& ctx) { return tokens_.recv(ctx); }

private:
    gort::chan<gort::unit> tokens_;
    gort::task_group refiller_; // last, so that it is cancelled and joined first
};

} // namespace

int main() {
    const auto start = gort::clock::now();
    rate_limiter steady(2ms, 3);
    for (int i = 0; i < 8; ++i) {
        if (!steady.admit({})) return 1;
    }
    std::cout << (gort::clock::now() - start >= 5 * 2ms ? "paced" : "too early") << '\n';

    rate_limiter hourly(1h, 1);
    if (!hourly.admit({})) return 1;
    std::cout << hourly.admit(gort::with_timeout({}, 1ms)).error().message() << '\n';
}
