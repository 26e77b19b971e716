// Addresses and protocols, as the library uses them.
#pragma once

#include <gort/net/address.hpp>

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gort::detail {

struct protocol_traits {
    std::string_view name;
    int family; // AF_UNSPEC for both internet families
    int type;
};

protocol_traits traits_of(net::protocol kind) noexcept;
int family_of(const net::address& where) noexcept;

/// Of `family`, AF_INET or AF_INET6.
net::address any_address(int family, std::uint16_t port) noexcept;
net::address loopback_address(int family, std::uint16_t port) noexcept;
bool is_any_address(const net::address& where) noexcept;

/// An address in the form that a socket of some family takes. It borrows the address.
class native_address {
public:
    native_address(const net::address& where, int socket_family) noexcept;
    native_address(const native_address&) = delete;
    native_address& operator=(const native_address&) = delete;
    ~native_address() = default;

    [[nodiscard]] const sockaddr* get() const noexcept { return chosen_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

private:
    sockaddr_in6 mapped_{};
    const sockaddr* chosen_;
    std::size_t size_;
};

/// "host:port", taken apart.
struct host_and_port {
    static result<host_and_port> split(std::string_view text);

    std::string host; // without brackets
    std::string service;
    std::optional<std::uint16_t> port;   // unless the service is a name
    std::optional<net::address> numeric; // unless either is a name, or the host is empty
};

/// What an empty host stands for.
enum class purpose : std::uint8_t { dial, listen };

/// net::resolve(), without the description of an error.
result<std::vector<net::address>> addresses_for(const context& ctx, net::protocol kind,
                                                std::string_view text, purpose use,
                                                std::source_location site);

/// Names `tried` too, if that says more than `text` does.
std::unexpected<net::setup_error> setup_failure(std::error_code code, std::string_view verb,
                                                net::protocol kind, std::string_view text,
                                                const net::address& tried = {});

} // namespace gort::detail
