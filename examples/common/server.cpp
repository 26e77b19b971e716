#include "common/server.hpp"

#include <sys/resource.h>

#include <array>
#include <iostream>
#include <stdexcept>
#include <vector>

namespace example {
namespace {

namespace net = gort::net;
using namespace std::chrono_literals;

constexpr auto drain_time = 3s;

void print_usage(std::ostream& out, const server& program) {
    out << "usage: " << program.name << " [--listen HOST:PORT]\n\n"
        << program.description << "\n\nIt listens on " << program.default_address
        << " by default; port 0 picks a free one. Ctrl-C or SIGTERM\n"
           "ends it, once what it owes its clients has been sent.\n";
}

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
    const std::vector<std::string_view> arguments(argv + 1, argv + argc);
    const bool has_address = arguments.size() == 2 && arguments[0] == "--listen";
    if (!has_address && !arguments.empty()) {
        const bool asked = arguments[0] == "--help" || arguments[0] == "-h";
        print_usage(asked ? std::cout : std::cerr, program);
        return asked ? 0 : 2;
    }
    try {
        allow_all_descriptors();
        gort::run([&] {
            serve_until_stopped(program, has_address ? arguments[1] : program.default_address);
        });
        return 0;
    } catch (const std::exception& error) {
        std::cerr << program.name << ": " << error.what() << '\n';
        return 1;
    }
}

} // namespace example
