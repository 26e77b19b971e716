// Protocols, addresses and name look-up.
//
// In text, an internet address is "host:port". The host is a name, an IPv4 address, an IPv6 address
// in brackets, or empty for this machine; the port is a number or a service's name. A Unix address
// is a path, or "@name" for one in the abstract namespace.
#pragma once

#include <gort/context.hpp>
#include <gort/net/error.hpp>

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

struct sockaddr;

namespace gort::net {

/// tcp and udp use both IPv4 and IPv6.
enum class protocol : std::uint8_t {
    tcp,
    tcp4,
    tcp6,
    udp,
    udp4,
    udp6,
    unix_stream,
    unix_datagram,
    unix_packet, ///< Connected, and keeps the borders between messages.
};
using enum protocol;

enum class address_family : std::uint8_t { none, ipv4, ipv6, unix_domain };

/// Where a socket is. An IPv4 peer of an IPv6 socket appears as IPv4.
class address {
public:
    address() = default;
    /// Of no family if `native` is of one that gort does not know.
    address(const sockaddr* native, std::size_t size) noexcept;

    /// A numeric host and port, such as "127.0.0.1:80" or "[fe80::1%eth0]:80".
    [[nodiscard]] static setup_result<address> parse(std::string_view text);
    [[nodiscard]] static setup_result<address> from_path(std::string_view path);

    [[nodiscard]] address_family family() const noexcept;
    /// Without brackets. For a Unix address, the path; empty if the socket has no name.
    [[nodiscard]] std::string host() const;
    [[nodiscard]] std::uint16_t port() const noexcept;
    /// As dial() and listen() take it.
    [[nodiscard]] std::string to_string() const;

    [[nodiscard]] const sockaddr* native() const noexcept {
        return reinterpret_cast<const sockaddr*>(bytes_.data());
    }
    [[nodiscard]] std::size_t native_size() const noexcept { return size_; }

    auto operator<=>(const address& other) const = default;

private:
    alignas(std::uint32_t) std::array<char, 110> bytes_{}; // zero past the size
    std::uint16_t size_ = 0;
};

std::ostream& operator<<(std::ostream& out, const address& where);

/// The addresses that `text` stands for, best first; at least one. Names go to getaddrinfo, at most
/// 64 at a time. A cancelled call returns at once, and leaves a goroutine to wait for the answer.
[[nodiscard]] setup_result<std::vector<address>>
resolve(const context& ctx, protocol kind, std::string_view text,
        std::source_location site = std::source_location::current());

[[nodiscard]] inline setup_result<std::vector<address>>
resolve(protocol kind, std::string_view text,
        std::source_location site = std::source_location::current()) {
    return resolve({}, kind, text, site);
}

} // namespace gort::net

template <>
struct std::hash<gort::net::address> {
    std::size_t operator()(const gort::net::address& where) const noexcept {
        return std::hash<std::string_view>{}(
            {reinterpret_cast<const char*>(where.native()), where.native_size()});
    }
};
