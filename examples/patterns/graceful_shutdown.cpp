// On SIGTERM a server takes no more requests, and gives those in hand a while to finish.
#include <gort/gort.hpp>

#include <chrono>
#include <csignal>
#include <iostream>

#include <unistd.h>

namespace {

using namespace std::chrono_literals;

struct request {
    std::chrono::milliseconds work;
    gort::send_chan<gort::result<void>> reply;
};

void handle(const gort::context& stop, const request& one) {
    one.reply.send(gort::sleep_for(stop, one.work));
}

void serve(const gort::context& running, const gort::recv_chan<request>& requests,
           gort::interval grace) {
    gort::with_tasks(gort::without_cancel(running), [&](gort::task_group& handlers) {
        for (const request& next : requests.range(running)) {
            handlers.go([next](const gort::context& stop) { handle(stop, next); });
        }
        if (!handlers.wait(gort::with_timeout({}, grace))) handlers.cancel();
    });
}

} // namespace

int main() {
    const gort::cancel_scope running = gort::with_signals({}, {SIGINT, SIGTERM});
    const gort::chan<request> requests;
    const gort::chan<gort::result<void>> quick(1);
    const gort::chan<gort::result<void>> endless(1);

    gort::wait_group client;
    client.go([&] {
        requests.send({0ms, quick});
        std::cout << (quick.recv(gort::context()).value() ? "served" : "cut off") << '\n';
        requests.send({1h, endless});
        kill(getpid(), SIGTERM);
        std::cout << (endless.recv(gort::context()).value() ? "served" : "cut off") << '\n';
    });
    serve(running, requests, 20ms);
}
