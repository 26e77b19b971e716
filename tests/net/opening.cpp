// Addresses, listening, dialling, options and datagrams.
#include "sockets.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

namespace gort::test {
namespace {

using net::address;

TEST(Address, ParsesAndPrints) {
    for (const char* text : {"127.0.0.1:80", "0.0.0.0:0", "[::1]:65535", "[fe80::1%lo]:1"}) {
        EXPECT_EQ(must(address::parse(text)).to_string(), text);
    }
    const address mapped = must(address::parse("[::ffff:127.0.0.1]:80"));
    EXPECT_EQ(mapped, must(address::parse("127.0.0.1:080")));
    EXPECT_EQ(mapped.family(), net::address_family::ipv4);
    EXPECT_EQ(mapped.host(), "127.0.0.1");
    EXPECT_EQ(mapped.port(), 80);
    EXPECT_NE(std::hash<address>{}(mapped), std::hash<address>{}({}));
    for (const std::string& path : {std::string("/run/x"), {"@x"}, std::string(107, 'p')}) {
        EXPECT_EQ(must(address::from_path(path)).to_string(), path);
    }
    EXPECT_EQ(address().to_string(), "");
}

TEST(Address, SaysWhatIsMalformed) {
    using enum net::errc;
    const std::initializer_list<std::pair<std::string_view, net::errc>> cases{
        {"", missing_port},
        {"127.0.0.1", missing_port},
        {"127.0.0.1:", missing_port},
        {"[::1]", missing_port},
        {"127.0.0.1:65536", invalid_port},
        {"127.0.0.1:-1", invalid_port},
        {"127.0.0.1:80 ", invalid_port},
        {"::1:80", invalid_host},
        {"[::1:80", invalid_host},
        {"[]:80", invalid_host},
        {"[127.0.0.1]:80", invalid_host},
        {"[::1%]:80", invalid_host},
        {"127.1:80", invalid_host},
        {"127.0.0.256:80", invalid_host},
        {{"127.0.0.1\0x:80", 14}, invalid_host},
    };
    for (const auto& [text, code] : cases) EXPECT_EQ(code_of(address::parse(text)), code) << text;
    EXPECT_EQ(code_of(address::parse("localhost:80")), invalid_host);
    EXPECT_EQ(code_of(address::from_path("")), invalid_path);
    EXPECT_EQ(code_of(address::from_path(std::string(108, 'p'))), invalid_path);
}

TEST(Opening, ErrorsSayWhichAndForWhatAddress) {
    EXPECT_EQ(complaint(net::dial(net::tcp, "127.0.0.1")),
              "dial tcp 127.0.0.1: no port; an address is HOST:PORT");
    EXPECT_EQ(code_of(net::listen(net::udp, "127.0.0.1:0")), net::errc::wrong_protocol);
    EXPECT_EQ(code_of(net::listen(net::tcp6, "127.0.0.1:0")), net::errc::no_suitable_address);

    const net::listener door = listen_on_loopback();
    const std::string taken = door.local_address().to_string();
    EXPECT_EQ(complaint(net::listen(net::tcp, taken)),
              "listen tcp " + taken + ": Address already in use");

    // The port of a connection's dialling end is ours, and nothing listens there.
    const net::connection client = dial_to(door);
    const std::string deaf = client.local_address().to_string();
    const auto refused = net::dial(net::tcp, deaf);
    EXPECT_EQ(complaint(refused), "dial tcp " + deaf + ": Connection refused");
    EXPECT_TRUE(refused.error() == std::errc::connection_refused);
    const result<void> passed_on = std::unexpected(refused.error());
    EXPECT_EQ(passed_on.error(), std::errc::connection_refused);
}

TEST(Opening, BothEndsHaveTheDefaultsAndKnowTheirAddresses) {
    const link ends = tcp_link();
    for (const net::connection& end : {ends.near, ends.far}) {
        EXPECT_EQ(end.option(IPPROTO_TCP, TCP_NODELAY), 1);
        EXPECT_EQ(end.option(SOL_SOCKET, SO_KEEPALIVE), 1);
        EXPECT_EQ(end.option(IPPROTO_TCP, TCP_KEEPIDLE), 15);
        EXPECT_EQ(fcntl(end.native_handle(), F_GETFD), FD_CLOEXEC);
    }
    must(ends.near.set_no_delay(false));
    must(ends.near.set_keep_alive(net::keep_alive{.idle = 60s}));
    must(ends.far.set_keep_alive(std::nullopt));
    EXPECT_EQ(ends.near.option(IPPROTO_TCP, TCP_NODELAY), 0);
    EXPECT_EQ(ends.near.option(IPPROTO_TCP, TCP_KEEPIDLE), 60);
    EXPECT_EQ(ends.far.option(SOL_SOCKET, SO_KEEPALIVE), 0);

    ends.near.close();
    EXPECT_EQ(ends.near.local_address(), ends.far.remote_address());
    EXPECT_EQ(ends.near.remote_address(), ends.far.local_address());
}

TEST(Opening, WorksOverIpv6) {
    if (!has_ipv6()) GTEST_SKIP() << "no IPv6 here";
    const net::listener door = must(net::listen(net::tcp, "[::1]:0"));
    const net::connection client = dial_to(door);
    must(client.write("six"));
    EXPECT_EQ(read_text(must(door.accept())), "six");
    EXPECT_EQ(client.local_address().host(), "::1");
}

TEST(Opening, PortCanBeShared) {
    const net::listener first = must(net::listen(net::tcp, "127.0.0.1:0", {.reuse_port = true}));
    must(net::listen(net::tcp, first.local_address().to_string(), {.reuse_port = true}));
}

TEST(Opening, UnixListenerRemovesOnlyItsOwnFile) {
    const std::string path = testing::TempDir() + abstract_name().substr(1);
    const net::listener door = must(net::listen(net::unix_packet, path));
    EXPECT_EQ(code_of(net::listen(net::unix_packet, path)), std::errc::address_in_use);

    const net::connection client = dial_to(door, net::unix_packet);
    EXPECT_EQ(client.remote_address().to_string(), path);
    must(client.write("one"));
    must(client.write("two"));
    EXPECT_EQ(read_text(must(door.accept())), "one");
    door.close();
    EXPECT_NE(access(path.c_str(), F_OK), 0);
}

TEST(Opening, AdoptsOnlyTheRightKind) {
    const net::listener door = listen_on_loopback();
    const int copy = dup(door.native_handle());
    EXPECT_EQ(code_of(net::connection::adopt(copy)), net::errc::wrong_protocol);
    EXPECT_EQ(complaint(net::listener::adopt(-1)), "adopt descriptor -1: Bad file descriptor");
    const net::listener adopted = must(net::listener::adopt(copy));
    const net::connection client = dial_to(adopted);
    EXPECT_EQ(must(adopted.accept()).remote_address(), client.local_address());
}

TEST_FROM_ALL(Accept, ServesSeveralCallersAndEndsThreeWays) {
    const net::listener door = listen_on_loopback();
    const cancel_scope scope = with_cancel({});
    crew partners;
    for (int i = 0; i < 3; ++i) partners.park([&] { must(must(door.accept()).write("hi")); });
    for (int i = 0; i < 3; ++i) EXPECT_EQ(read_text(dial_to(door)), "hi");
    partners.join();

    partners.park([&] { EXPECT_EQ(code_of(door.accept(scope)), errc::cancelled); });
    scope.cancel();
    partners.join();
    door.set_deadline(clock::now() + 1ms);
    EXPECT_EQ(code_of(door.accept()), errc::deadline_exceeded);
    door.set_deadline(clock::time_point::max());
    partners.park([&] { EXPECT_EQ(code_of(door.accept()), errc::closed); });
    door.close();
}

// A listener whose queue is full answers no one.
TEST_FROM_ALL(Dial, ObeysItsContextOnlyUntilItReturns) {
    for (const net::protocol kind : {net::tcp, net::unix_stream}) {
        const std::string name = kind == net::tcp ? "127.0.0.1:0" : abstract_name();
        const net::listener door = must(net::listen(kind, name, {.backlog = 1}));
        const std::string target = door.local_address().to_string();
        const cancel_scope scope = with_cancel({});
        const net::connection first = must(net::dial(scope, kind, target));
        const net::connection second = dial_to(door, kind);

        const std::size_t before = open_descriptors();
        const cancel_scope brief = with_timeout({}, 10ms);
        EXPECT_EQ(code_of(net::dial(brief, kind, target)), errc::deadline_exceeded);
        EXPECT_EQ(open_descriptors(), before);

        scope.cancel();
        EXPECT_EQ(code_of(net::dial(scope, kind, target)), errc::cancelled);
        must(first.write("unspoilt"));
        EXPECT_EQ(read_text(must(door.accept())), "unspoilt");
    }
}

TEST_FROM_ALL(Dial, WaitsForRoomInAUnixListenersQueue) {
    const net::listener door = must(net::listen(net::unix_stream, abstract_name(), {.backlog = 1}));
    crew partners;
    for (int i = 0; i < 5; ++i) partners.start([&] { dial_to(door, net::unix_stream); });
    sleep_for(3ms);
    for (int i = 0; i < 5; ++i) must(door.accept());
}

TEST_FROM_ALL(Datagram, KeepsBordersAndMayBeEmpty) {
    const net::packet_socket port = must(net::listen_packet(net::udp, "127.0.0.1:0"));
    const net::connection client = dial_to(port, net::udp);
    crew partners;
    partners.park([&] {
        std::array<char, 4> bytes{};
        for (const bool too_long : {false, false, true}) {
            const net::datagram got = must(port.receive_from(bytes));
            EXPECT_EQ(got.sender, client.local_address());
            EXPECT_EQ(got.truncated, too_long);
            must(port.send_to({bytes.data(), got.size}, got.sender));
        }
    });
    must(client.write_vectored(std::array<net::const_buffer, 2>{"a", "b"}));
    must(client.write(""));
    must(client.write("longer"));
    for (const char* expected : {"ab", "", "long"}) EXPECT_EQ(read_text(client), expected);
    EXPECT_EQ(code_of(client.write(flood())), std::errc::message_size);
}

TEST_FROM_ALL(Datagram, UnixSenderWaitsForRoom) {
    const auto open = [] { return must(net::listen_packet(net::unix_datagram, abstract_name())); };
    const net::packet_socket from = open();
    const net::packet_socket to = open();
    constexpr int count = 2000;
    crew partners;
    partners.start([&] {
        for (int i = 0; i < count; ++i) must(from.send_to("x", to.local_address()));
    });
    sleep_for(3ms);
    std::array<char, 4> bytes{};
    for (int i = 0; i < count; ++i) {
        ASSERT_EQ(must(to.receive_from(bytes)).sender, from.local_address());
    }
}

TEST(Datagram, Ipv6SocketTalksToIpv4Peers) {
    if (!has_ipv6()) GTEST_SKIP() << "no IPv6 here";
    const int number = socket(AF_INET6, SOCK_DGRAM, 0);
    const int off = 0;
    setsockopt(number, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    sockaddr_in6 mapped{AF_INET6, 0, 0, {}, 0};
    std::ranges::copy(std::array<std::uint8_t, 6>{255, 255, 127, 0, 0, 1},
                      &mapped.sin6_addr.s6_addr[10]);
    ASSERT_EQ(bind(number, reinterpret_cast<sockaddr*>(&mapped), sizeof mapped), 0);
    const net::packet_socket port = must(net::packet_socket::adopt(number));

    const net::connection client = dial_to(port, net::udp4);
    must(client.write("ping"));
    std::array<char, 4> bytes{};
    EXPECT_EQ(must(port.receive_from(bytes)).sender, client.local_address());
    must(port.send_to("pong", client.local_address()));
    EXPECT_EQ(read_text(client), "pong");
}

} // namespace
} // namespace gort::test
