// What connections, listeners and packet sockets share.
//
// Each is a cheap shared handle, with const operations that any number of goroutines and threads
// may call at once. The last handle closes the socket. An empty handle behaves as a closed socket.
#pragma once

#include <gort/clock.hpp>
#include <gort/error.hpp>
#include <gort/net/address.hpp>

#include <cstddef>
#include <source_location>
#include <utility>

namespace gort::detail {

struct socket_state;
struct socket_access;

void retain(socket_state* state) noexcept;
void release(socket_state* state) noexcept;

} // namespace gort::detail

namespace gort::net {

class socket {
public:
    socket(const socket& other) noexcept : state_(other.state_) { detail::retain(state_); }
    socket(socket&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}

    explicit operator bool() const noexcept { return state_ != nullptr; }
    bool operator==(const socket& other) const noexcept = default;

    /// Calls in progress, and all later ones, fail with errc::closed. Returns once they have left
    /// and the descriptor is released; false, at once, if the socket was closed already.
    bool close( // NOLINT(modernize-use-nodiscard): the answer is seldom needed
        std::source_location site = std::source_location::current()) const noexcept;

    /// From `deadline` on, calls fail with errc::deadline_exceeded, those that are waiting
    /// included, until it is moved; time_point::max() is never. False if the socket is closed.
    // NOLINTBEGIN(modernize-use-nodiscard): the next read or write says so too
    bool set_deadline(clock::time_point deadline) const noexcept;
    bool set_read_deadline(clock::time_point deadline) const noexcept;
    bool set_write_deadline(clock::time_point deadline) const noexcept;
    // NOLINTEND(modernize-use-nodiscard)

    /// Also after a close.
    [[nodiscard]] address local_address() const noexcept;

    /// The sizes of the kernel's buffers.
    [[nodiscard]] result<void> set_read_buffer(int bytes) const noexcept;
    [[nodiscard]] result<void> set_write_buffer(int bytes) const noexcept;

    /// As setsockopt and getsockopt, but safe against a concurrent close.
    [[nodiscard]] result<void> set_option(int level, int name, const void* value,
                                          std::size_t size) const noexcept;
    [[nodiscard]] result<void> set_option(int level, int name, int value) const noexcept {
        return set_option(level, name, &value, sizeof value);
    }
    [[nodiscard]] result<int> option(int level, int name) const noexcept;

    /// -1 once closed. It must stay non-blocking, and is gort's to close.
    [[nodiscard]] int native_handle() const noexcept;

protected:
    socket() = default;
    socket& operator=(const socket& other) noexcept { // NOLINT(*-unhandled-self-assignment)
        return *this = socket(other);
    }
    socket& operator=(socket&& other) noexcept {
        socket earlier(std::move(other));
        std::swap(state_, earlier.state_);
        return *this;
    }
    ~socket() {
        if (state_ != nullptr) detail::release(state_);
    }

private:
    friend detail::socket_access;

    detail::socket_state* state_ = nullptr;
};

struct listen_options {
    /// Connections that may wait to be accepted. Zero is as many as the system allows.
    int backlog = 0;
    /// Lets several sockets share the port; the kernel spreads the load between them.
    bool reuse_port = false;
};

} // namespace gort::net
