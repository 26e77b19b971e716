#include "common/server.hpp"

#include <sys/resource.h>

#include <array>
#include <iostream>
#include <stdexcept>

namespace example {
namespace {

namespace net = gort::net;
using namespace std::chrono_literals;

constexpr auto drain_time = 3s;

/// Closing with input unread would reset the connection, and so lose what is still on its way out.
[[gnu::noinline]] void hang_up(const lifetime& life, const net::connection& client) {
    if (!client.close_write()) return;
    client.set_read_deadline(gort::clock::now() + 1s);
    for (std::array<char, 1024> ignored; client.read(life.draining, ignored);) {
    }
}

void serve_until_stopped(const server& program, std::string_view address) {
    const gort::cancel_scope running = gort::with_signals({}, {SIGINT, SIGTERM});
    const gort::cancel_scope draining = gort::with_cancel({});
    const lifetime life{running, draining};
    const auto door = net::listen(running, net::tcp, address);
    if (!door) throw std::runtime_error(door.error().message());
    std::cerr << "listening on " + door->local_address().to_string() + '\n';

    gort::wait_group clients;
    gort::result<net::connection> next;
    while ((next = door->accept(running))) {
        clients.go([&program, &life, client = *std::move(next)] {
            program.serve(life, client);
            hang_up(life, client);
        });
    }
    door->close();
    running.cancel();

    const gort::cancel_scope patience = gort::with_timeout({}, drain_time);
    if (!clients.wait(patience)) draining.cancel();
    if (next.error() != gort::errc::cancelled) throw std::system_error(next.error(), "accept");
}

} // namespace

void allow_all_descriptors() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int run(const server& program, int argc, char** argv) {
    std::string address(program.default_address);
    const std::string usage =
        std::string(program.name) + " [--listen HOST:PORT]\n\n" + std::string(program.description) +
        "\nCtrl-C or SIGTERM ends it, once what it owes its clients has been sent.";
    return run_with_flags(argc, argv, usage, {listen_flag(address)}, [&] {
        allow_all_descriptors();
        serve_until_stopped(program, address);
        return 0;
    });
}

} // namespace example
