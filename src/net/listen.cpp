// Binding sockets, and accepting connections.
#include <gort/net/listener.hpp>
#include <gort/net/packet_socket.hpp>

#include "base/report.hpp"
#include "net/addresses.hpp"
#include "net/race_edges.hpp"
#include "net/socket_state.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <limits>

namespace gort::net {

using namespace detail;

namespace {

template <class Handle>
result<Handle> bind_to(const address& where, protocol_traits traits, listen_options options) {
    const int family = family_of(where);
    const socket_kind kind{family, traits.type, family != AF_UNIX && traits.type == SOCK_STREAM};
    const result<int> opened = open_socket(kind, traits.family == AF_INET6);
    if (!opened) return std::unexpected(opened.error());
    const int number = *opened;
    auto made = socket_access::wrap<Handle>(number, kind);
    socket_state& state = *socket_access::of(made);

    // So that a server can restart while its old connections linger. For UDP it would mean sharing.
    if (kind.drains) set_int_option(number, SOL_SOCKET, SO_REUSEADDR, 1);
    long outcome = options.reuse_port ? set_int_option(number, SOL_SOCKET, SO_REUSEPORT, 1) : 0;
    if (outcome == 0) outcome = system_call(SYS_bind, number, where.native(), where.native_size());
    if (outcome == 0) {
        state.local = address_from(SYS_getsockname, number);
        if (family == AF_UNIX && !where.host().starts_with('@')) state.own_bound_file();
    }
    if (outcome == 0 && traits.type != SOCK_DGRAM) {
        // The kernel cuts it down to net.core.somaxconn.
        const int backlog = options.backlog > 0 ? options.backlog : std::numeric_limits<int>::max();
        outcome = system_call(SYS_listen, number, backlog);
    }
    if (outcome < 0) return std::unexpected(kernel_error(-outcome));
    return made;
}

template <class Handle>
setup_result<Handle> listen_as(const context& ctx, protocol kind, std::string_view text,
                               listen_options options, std::source_location site) {
    const protocol_traits traits = traits_of(kind);
    if ((traits.type == SOCK_DGRAM) != std::same_as<Handle, packet_socket>) {
        return setup_failure(errc::wrong_protocol, "listen", kind, text);
    }
    const auto found = addresses_for(ctx, kind, text, purpose::listen, site);
    if (!found) return setup_failure(found.error(), "listen", kind, text);

    // Of a name's addresses, more clients can reach the IPv4 one.
    const auto ipv4 = std::ranges::find(*found, address_family::ipv4, &address::family);
    const address& where = ipv4 != found->end() ? *ipv4 : found->front();

    // "Every interface" takes in both families, unless the kernel has no IPv6.
    const bool both = traits.family == AF_UNSPEC && is_any_address(where);
    result<Handle> made =
        bind_to<Handle>(both ? any_address(AF_INET6, where.port()) : where, traits, options);
    if (both && !made && made.error() == std::errc::address_family_not_supported) {
        made = bind_to<Handle>(any_address(AF_INET, where.port()), traits, options);
    }
    if (!made) return setup_failure(made.error(), "listen", kind, text, both ? address() : where);
    return *std::move(made);
}

bool is_shortage(long error) noexcept {
    return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

/// Linux hands accept the errors of a connection that failed while it was queued.
bool concerns_one_connection(long error) noexcept {
    return error == ECONNABORTED || error == EPROTO || error == ENETDOWN || error == ENETUNREACH ||
           error == EHOSTDOWN || error == EHOSTUNREACH || error == ENONET || error == ENOPROTOOPT;
}

} // namespace

setup_result<listener> listen(const context& ctx, protocol kind, std::string_view where,
                              listen_options options, std::source_location site) {
    return listen_as<listener>(ctx, kind, where, options, site);
}

setup_result<packet_socket> listen_packet(const context& ctx, protocol kind, std::string_view where,
                                          listen_options options, std::source_location site) {
    return listen_as<packet_socket>(ctx, kind, where, options, site);
}

setup_result<listener> listener::adopt(int descriptor) {
    return adopt_as<listener>(descriptor, socket_role::listening);
}

result<connection> listener::accept(const context& ctx, std::source_location site) const {
    socket_state* state = socket_access::of(*this);
    if (state == nullptr) return closed_failure();
    address_room peer;
    descriptor::turn accepting(state->file, io_side::read, ctx, site);
    const result<std::size_t> accepted = accepting.attempt([&](int number) {
        const long outcome =
            system_call(SYS_accept4, number, &peer.bytes, &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (concerns_one_connection(-outcome)) return -long{EINTR};
        if (!is_shortage(-outcome)) return outcome;
        if (!state->reported_shortage.exchange(true, relaxed)) {
            report("cannot accept connections for now: %s (the limit on descriptors is %s)",
                   error_text(static_cast<int>(-outcome)), limit_text(RLIMIT_NOFILE).c_str());
        }
        accepting.back_off();
        return -long{EAGAIN};
    });
    if (!accepted) return std::unexpected(accepted.error());
    race_edges::after_receiving();

    const int number = static_cast<int>(*accepted);
    auto made = socket_access::wrap<connection>(number, state->kind);
    socket_state& fresh = *socket_access::of(made);
    fresh.remote = peer.get();
    fresh.local =
        is_any_address(state->local) ? address_from(SYS_getsockname, number) : state->local;
    return made;
}

} // namespace gort::net
