// Reading and writing, on connections and packet sockets. Each call is flattened into one frame;
// inline_system_call() says why.
#include <gort/net/connection.hpp>
#include <gort/net/packet_socket.hpp>

#include "net/addresses.hpp"
#include "net/race_edges.hpp"
#include "net/read_until_full.hpp"
#include "net/socket_state.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/uio.h>

#include <algorithm>
#include <climits>

namespace gort::net {

using namespace detail;

namespace {

static_assert(sizeof(const_buffer) == sizeof(iovec));

/// The kernel cuts a longer read short, which would look like having drained the socket.
constexpr std::size_t longest_read = std::size_t{1} << 30;

std::unexpected<transfer_error> stopped(std::error_code code, std::size_t transferred) noexcept {
    return std::unexpected(transfer_error(code, transferred));
}

result<std::size_t> receive(descriptor::turn& reading, mutable_buffer into, int flags = 0,
                            address_room* sender = nullptr) noexcept {
    const result<std::size_t> size = reading.attempt([&](int number) {
        if (memory_end* memory = reading.memory()) [[unlikely]]
            return memory->receive(into);
        return inline_system_call(SYS_recvfrom, number, into.data(), into.size(), flags,
                                  sender != nullptr ? &sender->bytes : nullptr,
                                  sender != nullptr ? &sender->size : nullptr);
    });
    if (reading.is_observed()) [[unlikely]] {
        if (size || size.error().category() == std::system_category())
            race_edges::after_receiving();
        if (size) sanitizers::note_write(into.data(), std::min(*size, into.size()));
    }
    return size;
}

/// `into` is not empty.
result<std::size_t> read_some(descriptor::turn& reading, socket_kind kind,
                              mutable_buffer into) noexcept {
    const std::size_t wanted = std::min(into.size(), longest_read);
    const result<std::size_t> size = receive(reading, {into.data(), wanted});
    if (!size) return size;
    if (*size == 0 && kind.type != SOCK_DGRAM) return std::unexpected(errc::end_of_stream);
    if (kind.drains && *size < wanted) reading.note_drained();
    return size;
}

/// The sanitizers do not see the kernel read the bytes.
void before_sending(std::span<const const_buffer> pieces) noexcept {
    if (!sanitizers::any()) [[likely]]
        return;
    for (const const_buffer piece : pieces) sanitizers::note_read(piece.data(), piece.size());
    race_edges::before_sending();
}

long send(int number, const_buffer bytes, const sockaddr* to = nullptr,
          std::size_t to_size = 0) noexcept {
    return inline_system_call(SYS_sendto, number, bytes.data(), bytes.size(), MSG_NOSIGNAL, to,
                              to_size);
}

long send(int number, std::span<const const_buffer> pieces) noexcept {
    msghdr message{};
    message.msg_iov = reinterpret_cast<iovec*>(const_cast<const_buffer*>(pieces.data()));
    message.msg_iovlen = pieces.size();
    return inline_system_call(SYS_sendmsg, number, &message, MSG_NOSIGNAL);
}

result<void> shut(const connection& subject, int how) noexcept {
    race_edges::before_sending();
    return with_number(
        subject, [&](int number) { return system_call(SYS_shutdown, number, how); },
        [&](memory_end& memory) { return memory.shut(how); });
}

} // namespace

setup_result<connection> connection::adopt(int descriptor) {
    return adopt_as<connection>(descriptor, socket_role::connected);
}

[[gnu::flatten]] result<std::size_t> connection::read(const context& ctx, mutable_buffer into,
                                                      site where) const {
    socket_state* state = socket_access::of(*this);
    if (state == nullptr || (into.size() == 0 && state->file.is_closed())) return closed_failure();
    if (into.size() == 0) return 0;
    descriptor::turn reading(state->file, io_side::read, ctx, where);
    return read_some(reading, state->kind, into);
}

[[gnu::flatten]] transfer_result connection::read_exactly(const context& ctx, mutable_buffer into,
                                                          site where) const {
    socket_state* state = socket_access::of(*this);
    if (state == nullptr) return stopped(gort::errc::closed, 0);
    descriptor::turn reading(state->file, io_side::read, ctx, where);
    return read_until_full(
        into, [&](mutable_buffer rest) { return read_some(reading, state->kind, rest); });
}

[[gnu::flatten]] transfer_result connection::write_vectored(const context& ctx,
                                                            std::span<const const_buffer> pieces,
                                                            site where) const {
    socket_state* state = socket_access::of(*this);
    if (state == nullptr) return stopped(gort::errc::closed, 0);
    before_sending(pieces);
    // A message cannot be split: the kernel refuses one of too many pieces.
    const std::size_t most = state->kind.type == SOCK_STREAM ? IOV_MAX : pieces.size();
    descriptor::turn writing(state->file, io_side::write, ctx, where);
    std::size_t done = 0;
    std::size_t offset = 0; // into the first piece
    do {
        const result<std::size_t> size = writing.attempt([&](int number) {
            const bool single = offset != 0 || pieces.size() == 1;
            const const_buffer first = single ? pieces.front().after(offset) : const_buffer();
            const auto several = pieces.first(std::min(pieces.size(), most));
            if (memory_end* memory = writing.memory()) [[unlikely]]
                return memory->send(single ? std::span(&first, 1) : several);
            return single ? send(number, first) : send(number, several);
        });
        if (!size) return stopped(size.error(), done);
        done += *size;
        for (offset += *size; !pieces.empty() && offset >= pieces.front().size();) {
            offset -= pieces.front().size();
            pieces = pieces.subspan(1);
        }
    } while (!pieces.empty());
    return {};
}

result<void> connection::close_write() const noexcept {
    return shut(*this, SHUT_WR);
}

result<void> connection::close_read() const noexcept {
    return shut(*this, SHUT_RD);
}

address connection::remote_address() const noexcept {
    const socket_state* state = socket_access::of(*this);
    return state != nullptr ? state->remote : address();
}

result<void> connection::set_no_delay(bool wanted) const noexcept {
    return set_option(IPPROTO_TCP, TCP_NODELAY, wanted ? 1 : 0);
}

result<void> connection::set_keep_alive(std::optional<keep_alive> settings) const noexcept {
    if (!settings) return set_option(SOL_SOCKET, SO_KEEPALIVE, 0);
    return with_number(*this,
                       [&](int number) { return detail::set_keep_alive(number, *settings); });
}

result<void> connection::set_linger(std::optional<std::chrono::seconds> limit) const noexcept {
    using namespace std::chrono;
    const seconds fitted = std::clamp(limit.value_or(0s), 0s, seconds(INT_MAX));
    const linger setting{limit ? 1 : 0, static_cast<int>(fitted.count())};
    return set_option(SOL_SOCKET, SO_LINGER, &setting, sizeof setting);
}

setup_result<packet_socket> packet_socket::adopt(int descriptor) {
    return adopt_as<packet_socket>(descriptor, socket_role::packets);
}

[[gnu::flatten]] result<datagram>
packet_socket::receive_from(const context& ctx, mutable_buffer into, site where) const {
    socket_state* state = socket_access::of(*this);
    if (state == nullptr) return closed_failure();
    descriptor::turn reading(state->file, io_side::read, ctx, where);
    address_room sender;
    const result<std::size_t> size = receive(reading, into, MSG_TRUNC, &sender);
    if (!size) return std::unexpected(size.error());
    return datagram{std::min(*size, into.size()), sender.get(), *size > into.size()};
}

[[gnu::flatten]] result<void> packet_socket::send_to(const context& ctx, const_buffer bytes,
                                                     const address& to, site where) const {
    socket_state* state = socket_access::of(*this);
    if (state == nullptr) return closed_failure();
    before_sending({&bytes, 1});
    const native_address target(to, state->kind.family);
    descriptor::turn writing(state->file, io_side::write, ctx, where);
    const result<std::size_t> size = writing.attempt([&](int number) {
        const long sent = send(number, bytes, target.get(), target.size());
        // Linux tells only a connected sender when the receiver's queue has room again.
        if (sent == -EAGAIN && state->kind.family == AF_UNIX) writing.back_off();
        return sent;
    });
    if (!size) return std::unexpected(size.error());
    return {};
}

} // namespace gort::net
