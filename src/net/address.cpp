#include "net/addresses.hpp"

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstring>
#include <ostream>

namespace gort::detail {
namespace {

constexpr std::size_t path_offset = offsetof(sockaddr_un, sun_path);
constexpr std::size_t ipv4_offset = 12; // within an IPv6 address that maps one

template <class Native>
Native native_as(const net::address& where) noexcept {
    Native copy{};
    std::memcpy(&copy, where.native(), sizeof copy);
    return copy;
}

template <class Native>
net::address address_of(const Native& native, std::size_t size = sizeof(Native)) noexcept {
    return {reinterpret_cast<const sockaddr*>(&native), size};
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) noexcept {
    Number value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end()) return std::nullopt;
    return value;
}

bool is_made_of(std::string_view text, std::string_view characters) noexcept {
    return text.find_first_not_of(characters) == std::string_view::npos;
}

std::optional<net::address> parse_ipv4(const std::string& host, std::uint16_t port) {
    sockaddr_in native{AF_INET, htons(port), {}, {}};
    if (inet_pton(AF_INET, host.c_str(), &native.sin_addr) != 1) return std::nullopt;
    return address_of(native);
}

std::optional<net::address> parse_ipv6(const std::string& host, std::uint16_t port) {
    sockaddr_in6 native{AF_INET6, htons(port), 0, {}, 0};
    const std::size_t percent = host.find('%');
    if (inet_pton(AF_INET6, host.substr(0, percent).c_str(), &native.sin6_addr) != 1) {
        return std::nullopt;
    }
    if (percent != std::string::npos) {
        const char* zone = &host[percent + 1];
        const auto index = parse_number<std::uint32_t>(zone);
        native.sin6_scope_id = index ? *index : if_nametoindex(zone);
        if (!index && native.sin6_scope_id == 0) return std::nullopt;
    }
    return address_of(native);
}

bool is_printable(char one) noexcept {
    return static_cast<unsigned char>(one) > ' ' && one != '\x7f';
}

} // namespace

protocol_traits traits_of(net::protocol kind) noexcept {
    static constexpr auto all = std::to_array<protocol_traits>({
        {"tcp", AF_UNSPEC, SOCK_STREAM},
        {"tcp4", AF_INET, SOCK_STREAM},
        {"tcp6", AF_INET6, SOCK_STREAM},
        {"udp", AF_UNSPEC, SOCK_DGRAM},
        {"udp4", AF_INET, SOCK_DGRAM},
        {"udp6", AF_INET6, SOCK_DGRAM},
        {"unix_stream", AF_UNIX, SOCK_STREAM},
        {"unix_datagram", AF_UNIX, SOCK_DGRAM},
        {"unix_packet", AF_UNIX, SOCK_SEQPACKET},
    });
    return all[static_cast<std::size_t>(kind)];
}

int family_of(const net::address& where) noexcept {
    return native_as<sa_family_t>(where);
}

net::address any_address(int family, std::uint16_t port) noexcept {
    return family == AF_INET ? address_of(sockaddr_in{AF_INET, htons(port), {}, {}})
                             : address_of(sockaddr_in6{AF_INET6, htons(port), 0, {}, 0});
}

net::address loopback_address(int family, std::uint16_t port) noexcept {
    return family == AF_INET
               ? address_of(sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}})
               : address_of(sockaddr_in6{AF_INET6, htons(port), 0, in6addr_loopback, 0});
}

bool is_any_address(const net::address& where) noexcept {
    return where == any_address(family_of(where), where.port());
}

native_address::native_address(const net::address& where, int socket_family) noexcept
    : chosen_(where.native()), size_(where.native_size()) {
    if (socket_family != AF_INET6 || family_of(where) != AF_INET) return;
    const auto plain = native_as<sockaddr_in>(where);
    mapped_.sin6_family = AF_INET6;
    mapped_.sin6_port = plain.sin_port;
    std::memset(&mapped_.sin6_addr.s6_addr[ipv4_offset - 2], 0xff, 2);
    std::memcpy(&mapped_.sin6_addr.s6_addr[ipv4_offset], &plain.sin_addr, sizeof plain.sin_addr);
    chosen_ = reinterpret_cast<const sockaddr*>(&mapped_);
    size_ = sizeof mapped_;
}

result<host_and_port> host_and_port::split(std::string_view text) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos || colon + 1 == text.size() || text.ends_with(']')) {
        return std::unexpected(net::errc::missing_port);
    }
    std::string_view host = text.substr(0, colon);
    const std::string_view service = text.substr(colon + 1);
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    if (bracketed) host = host.substr(1, host.size() - 2);
    if (!std::ranges::all_of(host, is_printable) ||
        host.find_first_of(bracketed ? "[]" : "[]:/") != std::string_view::npos) {
        return std::unexpected(net::errc::invalid_host);
    }

    host_and_port parts{std::string(host), std::string(service),
                        parse_number<std::uint16_t>(service), std::nullopt};
    const bool named =
        std::ranges::all_of(service, is_printable) && !is_made_of(service, "0123456789+-.");
    if (!parts.port && !named) return std::unexpected(net::errc::invalid_port);

    // getaddrinfo would read "1.2.3" as an address, and ask a name server about "1.2.3.999".
    if (bracketed || (!host.empty() && is_made_of(host, "0123456789."))) {
        const auto numeric =
            (bracketed ? parse_ipv6 : parse_ipv4)(parts.host, parts.port.value_or(0));
        if (!numeric) return std::unexpected(net::errc::invalid_host);
        if (parts.port) parts.numeric = numeric;
    }
    return parts;
}

std::unexpected<net::setup_error> setup_failure(std::error_code code, std::string_view verb,
                                                net::protocol kind, std::string_view text,
                                                const net::address& tried) {
    std::string attempt(verb);
    attempt.append(" ").append(traits_of(kind).name).append(" ").append(text);
    if (const std::string exact = tried.to_string(); !exact.empty() && exact != text) {
        attempt.append(" (").append(exact).append(")");
    }
    return std::unexpected(net::setup_error(code, std::move(attempt)));
}

} // namespace gort::detail

namespace gort::net {

using namespace detail;

// Equal addresses must have equal bytes, so padding, flow labels and a path's final null are
// dropped.
address::address(const sockaddr* native, std::size_t size) noexcept {
    const auto keep = [this](const void* bytes, std::size_t count) {
        std::memcpy(bytes_.data(), bytes, count);
        size_ = static_cast<std::uint16_t>(count);
    };
    const int family = size >= sizeof(sa_family_t) ? native->sa_family : AF_UNSPEC;
    if (family == AF_INET && size >= sizeof(sockaddr_in)) {
        keep(native, offsetof(sockaddr_in, sin_zero));
        size_ = sizeof(sockaddr_in);
    } else if (family == AF_INET6 && size >= sizeof(sockaddr_in6)) {
        sockaddr_in6 wide{};
        std::memcpy(&wide, native, sizeof wide);
        wide.sin6_flowinfo = 0;
        sockaddr_in plain{AF_INET, wide.sin6_port, {}, {}};
        std::memcpy(&plain.sin_addr, &wide.sin6_addr.s6_addr[ipv4_offset], sizeof plain.sin_addr);
        if (IN6_IS_ADDR_V4MAPPED(&wide.sin6_addr)) {
            keep(&plain, sizeof plain);
        } else {
            keep(&wide, sizeof wide);
        }
    } else if (family == AF_UNIX) {
        std::string_view path(reinterpret_cast<const char*>(native) + path_offset,
                              std::min(size, sizeof(sockaddr_un)) - path_offset);
        if (!path.starts_with('\0')) path = path.substr(0, path.find('\0'));
        keep(native, path_offset + path.size());
    }
}

setup_result<address> address::parse(std::string_view text) {
    const result<host_and_port> parts = host_and_port::split(text);
    if (const auto numeric = parts ? parts->numeric : std::nullopt) return *numeric;
    std::error_code code = errc::invalid_host;
    if (!parts || !parts->port) code = parts ? errc::invalid_port : parts.error();
    return std::unexpected(setup_error(code, std::string("parse ").append(text)));
}

setup_result<address> address::from_path(std::string_view path) {
    sockaddr_un native{AF_UNIX, {}};
    const bool abstract = path.starts_with('@');
    if (path.empty() || path.size() + (abstract ? 0 : 1) > sizeof native.sun_path ||
        (!abstract && path.contains('\0'))) {
        return std::unexpected(setup_error(errc::invalid_path, std::string("parse ").append(path)));
    }
    std::ranges::copy(path, native.sun_path);
    if (abstract) native.sun_path[0] = '\0';
    return address_of(native, path_offset + path.size());
}

address_family address::family() const noexcept {
    switch (family_of(*this)) {
    case AF_INET:
        return address_family::ipv4;
    case AF_INET6:
        return address_family::ipv6;
    case AF_UNIX:
        return address_family::unix_domain;
    default:
        return address_family::none;
    }
}

std::string address::host() const {
    if (family() == address_family::none) return {};
    if (family() == address_family::unix_domain) {
        std::string path(&bytes_[path_offset], size_ - path_offset);
        if (path.starts_with('\0')) path.front() = '@';
        return path;
    }
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (family() == address_family::ipv4) {
        const auto plain = native_as<sockaddr_in>(*this);
        return inet_ntop(AF_INET, &plain.sin_addr, text.data(), text.size());
    }
    const auto wide = native_as<sockaddr_in6>(*this);
    std::string host = inet_ntop(AF_INET6, &wide.sin6_addr, text.data(), text.size());
    if (wide.sin6_scope_id == 0) return host;
    const bool named = if_indextoname(wide.sin6_scope_id, text.data()) != nullptr;
    return host.append("%").append(named ? text.data() : std::to_string(wide.sin6_scope_id));
}

std::uint16_t address::port() const noexcept {
    static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
    const bool has_port = family() == address_family::ipv4 || family() == address_family::ipv6;
    return has_port ? ntohs(native_as<sockaddr_in>(*this).sin_port) : 0;
}

std::string address::to_string() const {
    if (family() == address_family::ipv4) return host() + ':' + std::to_string(port());
    if (family() != address_family::ipv6) return host();
    return std::string("[").append(host()).append("]:").append(std::to_string(port()));
}

std::ostream& operator<<(std::ostream& out, const address& where) {
    return out << where.to_string();
}

} // namespace gort::net
