#include "workloads.hpp"

#include <gort/net.hpp>

namespace bench {
namespace {

namespace net = gort::net;

template <class T, class Error>
T must(std::expected<T, Error> outcome) {
    if (!outcome) fail(outcome.error().message());
    if constexpr (!std::is_void_v<T>) return *std::move(outcome);
}

/// Runs `handle` for each connection, until it is destroyed.
class server {
public:
    template <class Handler>
    explicit server(Handler handle) : listener_(must(net::listen(net::tcp, "127.0.0.1:0"))) {
        gort::go([listener = listener_, handle] {
            while (auto conn = listener.accept()) gort::go(handle, *std::move(conn));
        });
    }
    ~server() { listener_.close(); }

    [[nodiscard]] net::address address() const { return listener_.local_address(); }

private:
    net::listener listener_;
};

void echo_back(const net::connection& conn) {
    std::vector<std::byte> buffer(1024);
    while (const auto got = conn.read(buffer)) {
        if (!conn.write({buffer.data(), *got})) return;
    }
}

int64_t round_trips(net::protocol kind, const net::address& target, int64_t count) {
    const net::connection conn = must(net::dial(kind, target.to_string()));
    std::vector<std::byte> message(64);
    int64_t bytes = 0;
    for (int64_t i = 0; i < count; ++i) {
        must(conn.write(message));
        must(conn.read_exactly(message));
        bytes += std::ssize(message);
    }
    return bytes;
}

} // namespace

int64_t echo(int64_t n) {
    constexpr int64_t connections = 100;
    const server echoing(echo_back);
    return in_parallel(connections, [&](int64_t) {
        return round_trips(net::tcp, echoing.address(), n / connections);
    });
}

int64_t bulk(int64_t n) {
    constexpr std::size_t block_size = std::size_t{64} << 10;
    const server sending([n](const net::connection& conn) {
        const std::vector<std::byte> block(block_size);
        for (int64_t i = 0; i < n; ++i) must(conn.write(block));
    });
    const net::connection conn = must(net::dial(net::tcp, sending.address().to_string()));
    std::vector<std::byte> block(block_size);
    int64_t bytes = 0;
    while (const auto got = conn.read(block)) bytes += static_cast<int64_t>(*got);
    return bytes;
}

int64_t churn(int64_t n) {
    constexpr int64_t clients = 10;
    const server echoing(echo_back);
    return in_parallel(clients, [&](int64_t) {
        int64_t bytes = 0;
        for (int64_t i = 0; i < n / clients; ++i) {
            bytes += round_trips(net::tcp, echoing.address(), 1);
        }
        return bytes;
    });
}

int64_t udp(int64_t n) {
    constexpr int64_t clients = 20;
    const net::packet_socket port = must(net::listen_packet(net::udp, "127.0.0.1:0"));
    gort::go([port] {
        std::vector<std::byte> buffer(1024);
        while (const auto got = port.receive_from(buffer)) {
            if (!port.send_to({buffer.data(), got->size}, got->sender)) return;
        }
    });
    const int64_t bytes = in_parallel(
        clients, [&](int64_t) { return round_trips(net::udp, port.local_address(), n / clients); });
    port.close();
    return bytes;
}

int64_t echo_one(int64_t n) {
    const server echoing(echo_back);
    return round_trips(net::tcp, echoing.address(), n);
}

} // namespace bench
