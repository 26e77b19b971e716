// What the network's tests share. They use loopback and Unix sockets only.
#pragma once

#include "support/support.hpp"

#include <gort/net.hpp>

#include <expected>
#include <stdexcept>
#include <string>

namespace gort::test {

template <class T, class Error>
T must(std::expected<T, Error> outcome) {
    if (!outcome) throw std::runtime_error(outcome.error().message());
    if constexpr (!std::is_void_v<T>) return *std::move(outcome);
}

/// The code in any of the network's results, or the empty one.
template <class T, class Error>
[[nodiscard]] std::error_code code_of(const std::expected<T, Error>& outcome) {
    return outcome ? std::error_code() : std::error_code(outcome.error());
}

template <class T>
[[nodiscard]] std::string complaint(const net::setup_result<T>& outcome) {
    return outcome ? "(no error)" : outcome.error().message();
}

struct link {
    net::connection near;
    net::connection far;
};

net::listener listen_on_loopback();
net::connection dial_to(const net::socket& target, net::protocol kind = net::tcp);
link tcp_link();

/// Runs `test` over TCP, then over a Unix stream.
void with_each_stream(const std::function<void(const link&)>& test);

/// One read's bytes, or its error's message in brackets.
std::string read_text(const net::connection& from, const context& ctx = {});

/// More than the kernel buffers between two sockets, and with no short period.
const std::string& flood();

/// A name that no other test, or run of one, has.
std::string abstract_name();

[[nodiscard]] bool has_ipv6();
/// Files do not count: the monitor reads some in /proc now and then.
[[nodiscard]] std::size_t open_descriptors();

} // namespace gort::test
