#include "sockets.hpp"

#include <unistd.h>

namespace gort::test {

net::listener listen_on_loopback() {
    return must(net::listen(net::tcp, "127.0.0.1:0"));
}

net::connection dial_to(const net::socket& target, net::protocol kind) {
    return must(net::dial(kind, target.local_address().to_string()));
}

link tcp_link() {
    const net::listener door = listen_on_loopback();
    link made{dial_to(door), must(door.accept())};
    for (const net::connection& end : {made.near, made.far}) {
        must(end.set_write_buffer(128 << 10)); // or the kernel's own tuning could swallow a flood
        must(end.set_read_buffer(128 << 10));
    }
    return made;
}

void with_each_stream(const std::function<void(const link&)>& test) {
    test(tcp_link());
    const auto [near, far] = must(net::connected_pair());
    test({near, far});
    const auto [one, other] = net::memory_pair();
    test({one, other});
}

std::string read_text(const net::connection& from, const context& ctx) {
    std::array<char, 256> bytes{};
    const result<std::size_t> size = from.read(ctx, bytes);
    if (!size) return std::string("[").append(size.error().message()).append("]");
    return {bytes.data(), *size};
}

const std::string& flood() {
    static const std::string bytes = [] {
        std::string made(std::size_t{2} << 20, '\0');
        for (std::uint32_t state = 1; char& one : made) {
            state = (state * 1664525) + 1013904223;
            one = static_cast<char>(state >> 24);
        }
        return made;
    }();
    return bytes;
}

std::string abstract_name() {
    static std::atomic<int> count = 0;
    return "@gort-test-" + std::to_string(getpid()) + '-' + std::to_string(++count);
}

bool has_ipv6() {
    return net::listen(net::tcp6, "[::1]:0").has_value();
}

std::size_t open_descriptors() {
    std::size_t count = 0;
    for (int number = 0; number < 256; ++number) {
        std::array<char, 8> target{};
        const std::string entry = "/proc/self/fd/" + std::to_string(number);
        if (readlink(entry.c_str(), target.data(), target.size()) > 0 && target[0] != '/') ++count;
    }
    return count;
}

} // namespace gort::test
