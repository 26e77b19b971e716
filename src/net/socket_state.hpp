// What a socket's handles point to, and the steps that all ways of opening one share.
#pragma once

#include "net/descriptor.hpp"

#include <gort/net/connection.hpp>
#include <gort/net/socket.hpp>

#include <sys/socket.h>
#include <sys/syscall.h>

#include <atomic>
#include <concepts>
#include <utility>

namespace gort::detail {

struct socket_kind {
    int family;
    int type;
    /// A read that does not fill its buffer has taken all that there was. True of TCP; a Unix
    /// stream also stops at passed descriptors and credentials.
    bool drains = false;
};

struct socket_state {
    socket_state(poller& events, int number, socket_kind its_kind) noexcept
        : file(events, number), kind(its_kind) {}

    explicit socket_state(std::shared_ptr<memory_end> end) noexcept
        : file(std::move(end)), kind{AF_UNSPEC, SOCK_STREAM} {}

    /// After binding to a path: closing removes that file, if the path still leads to it.
    void own_bound_file() noexcept;

    /// False if it was closed already.
    bool close(std::source_location site) noexcept;

    descriptor file;
    std::atomic<std::size_t> references{1};
    std::atomic<bool> removes_path{false};
    std::atomic<bool> reported_shortage{false};

    // Fixed before the socket is shared.
    socket_kind kind;
    net::address local;
    net::address remote;
    std::pair<dev_t, ino_t> bound_file;
};

struct socket_access {
    static socket_state* of(const net::socket& handle) noexcept { return handle.state_; }

    /// Takes over `number`, even if it throws. The poller has been started.
    template <std::derived_from<net::socket> Handle>
    static Handle wrap(int number, socket_kind kind) {
        Handle made;
        static_cast<net::socket&>(made).state_ = make_state(number, kind);
        return made;
    }

    static net::connection wrap(std::shared_ptr<memory_end> end) {
        net::connection made;
        static_cast<net::socket&>(made).state_ = new socket_state(std::move(end));
        return made;
    }

private:
    static socket_state* make_state(int number, socket_kind kind);
};

inline std::unexpected<std::error_code> closed_failure() noexcept {
    return std::unexpected(make_error_code(errc::closed));
}

inline result<void> to_result(long outcome) noexcept {
    if (outcome < 0) return std::unexpected(kernel_error(-outcome));
    return {};
}

/// Calls `make_call(number)`, which returns a negated error on failure, unless it is closed. An
/// in-memory connection has no number, and gives what `in_memory(end)` returns instead.
template <class SystemCall, class InMemory>
result<void> with_number(const net::socket& handle, SystemCall make_call,
                         InMemory in_memory) noexcept {
    socket_state* state = socket_access::of(handle);
    if (state == nullptr) return closed_failure();
    const descriptor::hold open(state->file);
    if (!open) return closed_failure();
    memory_end* memory = state->file.memory();
    return to_result(memory != nullptr ? in_memory(*memory) : make_call(state->file.number()));
}

/// Options change nothing there.
template <class SystemCall>
result<void> with_number(const net::socket& handle, SystemCall make_call) noexcept {
    return with_number(handle, make_call, [](const memory_end&) { return 0L; });
}

/// Room for an address that the kernel fills in.
struct address_room {
    sockaddr_storage bytes{};
    socklen_t size = sizeof bytes;

    [[nodiscard]] net::address get() const noexcept {
        return {reinterpret_cast<const sockaddr*>(&bytes), size};
    }
};

/// `call` is SYS_getsockname or SYS_getpeername. Of no family if that fails.
net::address address_from(long call, int number) noexcept;

/// Each returns a negated error, or zero.
long set_int_option(int number, int level, int name, int value) noexcept;
long set_keep_alive(int number, const net::keep_alive& settings) noexcept;

/// A non-blocking socket with gort's default options. Starts the poller.
result<int> open_socket(socket_kind kind, bool ipv6_only);

enum class socket_role : std::uint8_t { connected, listening, packets };

/// Checks that `number` is a socket for `role`, and sets its flags. Starts the poller.
net::setup_result<socket_kind> prepare_to_adopt(int number, socket_role role);

template <class Handle>
net::setup_result<Handle> adopt_as(int number, socket_role role) {
    const net::setup_result<socket_kind> kind = prepare_to_adopt(number, role);
    if (!kind) return std::unexpected(kind.error());
    auto made = socket_access::wrap<Handle>(number, *kind);
    socket_access::of(made)->local = address_from(SYS_getsockname, number);
    socket_access::of(made)->remote = address_from(SYS_getpeername, number);
    return made;
}

} // namespace gort::detail
