#include "net/socket_state.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <limits>
#include <string>

namespace gort::detail {
namespace {

long int_option(int number, int name) noexcept {
    int value = 0;
    socklen_t size = sizeof value;
    const long outcome = system_call(SYS_getsockopt, number, SOL_SOCKET, name, &value, &size);
    return outcome < 0 ? outcome : value;
}

std::error_code check_role(int number, long type, socket_role role) noexcept {
    const bool listening = int_option(number, SO_ACCEPTCONN) > 0;
    if (listening != (role == socket_role::listening) ||
        (role == socket_role::packets && type != SOCK_DGRAM)) {
        return net::errc::wrong_protocol;
    }
    address_room peer;
    if (role != socket_role::connected) return {};
    return kernel_error(-system_call(SYS_getpeername, number, &peer.bytes, &peer.size));
}

using socket_path = std::array<char, sizeof(sockaddr_un::sun_path) + 1>;

socket_path path_of(const net::address& where) noexcept {
    socket_path path{};
    std::ranges::copy(reinterpret_cast<const sockaddr_un*>(where.native())->sun_path, path.begin());
    return path;
}

std::pair<dev_t, ino_t> file_at(const socket_path& path) noexcept {
    struct stat status{};
    system_call(SYS_newfstatat, AT_FDCWD, path.data(), &status, AT_SYMLINK_NOFOLLOW);
    return {status.st_dev, status.st_ino};
}

} // namespace

void socket_state::own_bound_file() noexcept {
    bound_file = file_at(path_of(local));
    removes_path = true;
}

bool socket_state::close(std::source_location site) noexcept {
    // First, or the file of the next listener at this path could be the one removed.
    if (removes_path.load(relaxed) && removes_path.exchange(false, relaxed)) {
        // A successor may have taken the path, or the working directory may have changed.
        const socket_path path = path_of(local);
        if (file_at(path) == bound_file) system_call(SYS_unlinkat, AT_FDCWD, path.data(), 0);
    }
    return file.close(site);
}

socket_state* socket_access::make_state(int number, socket_kind kind) {
    try {
        return new socket_state(real_poller(), number, kind);
    } catch (...) {
        system_call(SYS_close, number);
        throw;
    }
}

void retain(socket_state* state) noexcept {
    if (state != nullptr) state->references.fetch_add(1, relaxed);
}

void release(socket_state* state) noexcept {
    sanitizers::release(&state->references);
    // Each holder's release pairs with the last one's acquire, so that destruction follows all use.
    if (state->references.fetch_sub(1, acquire_release) != 1) return;
    sanitizers::acquire(&state->references);
    if (!state->file.is_closed()) state->close(std::source_location::current());
    delete state;
}

net::address address_from(long call, int number) noexcept {
    address_room room;
    return system_call(call, number, &room.bytes, &room.size) == 0 ? room.get() : net::address();
}

long set_int_option(int number, int level, int name, int value) noexcept {
    return system_call(SYS_setsockopt, number, level, name, &value, sizeof value);
}

long set_keep_alive(int number, const net::keep_alive& settings) noexcept {
    const auto set = [number](int name, std::chrono::seconds::rep value) {
        const auto fitted = std::clamp<decltype(value)>(value, 0, std::numeric_limits<int>::max());
        return set_int_option(number, IPPROTO_TCP, name, static_cast<int>(fitted));
    };
    long outcome = set(TCP_KEEPIDLE, settings.idle.count());
    if (outcome == 0) outcome = set(TCP_KEEPINTVL, settings.between_probes.count());
    if (outcome == 0) outcome = set(TCP_KEEPCNT, settings.probes);
    return outcome == 0 ? set_int_option(number, SOL_SOCKET, SO_KEEPALIVE, 1) : outcome;
}

// A listener's connections inherit its options, so accepting sets none. A sandbox that refuses one
// of them still leaves a socket that works.
result<int> open_socket(socket_kind kind, bool ipv6_only) {
    if (const int error = real_poller().start()) return std::unexpected(kernel_error(error));
    const long opened =
        system_call(SYS_socket, kind.family, kind.type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened < 0) return std::unexpected(kernel_error(-opened));
    const int number = static_cast<int>(opened);
    if (kind.family == AF_UNIX) return number;

    if (kind.family == AF_INET6) set_int_option(number, IPPROTO_IPV6, IPV6_V6ONLY, ipv6_only);
    if (kind.type == SOCK_DGRAM) {
        set_int_option(number, SOL_SOCKET, SO_BROADCAST, 1);
    } else {
        set_int_option(number, IPPROTO_TCP, TCP_NODELAY, 1);
        set_keep_alive(number, {});
    }
    return number;
}

net::setup_result<socket_kind> prepare_to_adopt(int number, socket_role role) {
    const long type = int_option(number, SO_TYPE);
    std::error_code error = type < 0 ? kernel_error(-type) : check_role(number, type, role);
    if (!error) error = kernel_error(real_poller().start());
    const int on = 1;
    if (!error) error = kernel_error(-system_call(SYS_fcntl, number, F_SETFD, FD_CLOEXEC));
    if (!error) error = kernel_error(-system_call(SYS_ioctl, number, FIONBIO, &on));
    if (error) {
        return std::unexpected(
            net::setup_error(error, "adopt descriptor " + std::to_string(number)));
    }
    return socket_kind{static_cast<int>(int_option(number, SO_DOMAIN)), static_cast<int>(type)};
}

} // namespace gort::detail
