#include <gort/net/connection.hpp>

#include "net/addresses.hpp"
#include "net/race_edges.hpp"
#include "net/socket_state.hpp"

#include <gort/select.hpp>
#include <gort/wait_group.hpp>

#include <algorithm>
#include <array>
#include <exception>
#include <span>
#include <vector>

namespace gort::net {

using namespace detail;
using namespace std::chrono_literals;

namespace {

/// The start that the preferred family has on the other (RFC 8305 calls this racing).
constexpr auto head_start = 300ms;
constexpr clock::duration least_share = 2s;

struct failed_attempt {
    std::error_code code;
    address tried;
};
using dial_outcome = std::expected<connection, failed_attempt>;

/// Zero once connected, -EAGAIN until then, or else the negated error.
long progress_of(socket_state& state) noexcept {
    const int number = state.file.number();
    address_room peer;
    long outcome = system_call(SYS_getpeername, number, &peer.bytes, &peer.size);
    if (outcome == 0) state.remote = peer.get();
    if (outcome != -ENOTCONN) return outcome;
    int error = 0;
    socklen_t size = sizeof error;
    outcome = system_call(SYS_getsockopt, number, SOL_SOCKET, SO_ERROR, &error, &size);
    if (outcome < 0) return outcome;
    return error != 0 ? -error : -EAGAIN;
}

class dialer {
public:
    dialer(protocol_traits traits, std::source_location site) : traits_(traits), site_(site) {}

    [[nodiscard]] dial_outcome to_any(const context& ctx, std::span<const address> targets) const {
        std::vector<address> preferred;
        std::vector<address> others;
        for (const address& one : targets) {
            (one.family() == targets.front().family() ? preferred : others).push_back(one);
        }
        if (others.empty() || traits_.type != SOCK_STREAM) return in_turn(ctx, targets);
        return race(ctx, preferred, others);
    }

private:
    [[nodiscard]] dial_outcome race(const context& ctx, std::span<const address> preferred,
                                    std::span<const address> others) const {
        dial_outcome fallback;
        std::exception_ptr thrown;
        const chan<unit> preferred_failed;
        const cancel_scope undecided = with_cancel(ctx);
        wait_group rival;
        const cancel_scope ends_rival = with_cancel(undecided); // on any way out, before the join
        rival.go({.name = "dial"}, [&, wanted = context(ends_rival)] {
            try {
                select(on_recv(preferred_failed), on_timeout(head_start), on_done(wanted));
                fallback = in_turn(wanted, others);
            } catch (...) {
                thrown = std::current_exception();
            }
            if (fallback) undecided.cancel();
        });

        dial_outcome first = in_turn(undecided, preferred);
        if (first) return first;
        preferred_failed.close();
        rival.wait(site_);
        if (thrown) std::rethrow_exception(thrown);
        return fallback ? fallback : first;
    }

    /// The first address is the likeliest to be meant, so its error is the one reported.
    [[nodiscard]] dial_outcome in_turn(const context& ctx, std::span<const address> targets) const {
        std::optional<failed_attempt> first_failure;
        for (; !targets.empty(); targets = targets.subspan(1)) {
            const address& target = targets.front();
            result<connection> made = within_share(ctx, target, targets.size());
            if (made) return *std::move(made);
            if (ctx.err()) return std::unexpected(failed_attempt{ctx.err(), target});
            if (!first_failure) first_failure = {made.error(), target};
        }
        return std::unexpected(first_failure.value_or(failed_attempt{}));
    }

    [[nodiscard]] result<connection> within_share(const context& ctx, const address& target,
                                                  std::size_t remaining) const {
        const std::optional<clock::time_point> deadline = ctx.deadline();
        if (!deadline || remaining == 1) return to_one(ctx, target);
        const clock::duration share = (*deadline - clock::now()) / remaining;
        const cancel_scope limited = with_timeout(ctx, std::max(share, least_share));
        return to_one(limited, target);
    }

    /// A socket that dials a free port of this machine may be given that very port as its own, and
    /// then connects to itself.
    [[nodiscard]] result<connection> to_one(const context& ctx, const address& target) const {
        for (int tries = 0; tries < 3; ++tries) {
            result<connection> made = connect(ctx, target);
            const bool to_itself = made && target.family() != address_family::unix_domain &&
                                   made->local_address() == made->remote_address();
            if (!to_itself) return made;
        }
        return std::unexpected(kernel_error(ECONNREFUSED));
    }

    [[nodiscard]] result<connection> connect(const context& ctx, const address& target) const {
        const int family = family_of(target);
        const socket_kind kind{family, traits_.type,
                               family != AF_UNIX && traits_.type == SOCK_STREAM};
        const result<int> opened = open_socket(kind, traits_.family == AF_INET6);
        if (!opened) return std::unexpected(opened.error());
        auto made = socket_access::wrap<connection>(*opened, kind);
        socket_state& state = *socket_access::of(made);

        race_edges::before_sending();
        descriptor::turn connecting(state.file, io_side::write, ctx, site_);
        bool begun = false;
        const result<std::size_t> connected = connecting.attempt([&](int number) {
            if (begun) return progress_of(state);
            const long answer =
                system_call(SYS_connect, number, target.native(), target.native_size());
            if (answer == -EAGAIN && family != AF_UNIX) return -long{EADDRNOTAVAIL};
            if (answer == -EAGAIN) connecting.back_off(); // the listener's queue is full
            if (answer == 0 && progress_of(state) != 0) {
                state.remote = target; // the kernel names no peer at UDP's port 0
            }
            begun = answer == -EINPROGRESS;
            return begun ? progress_of(state) : answer;
        });
        if (!connected) return std::unexpected(connected.error());
        state.local = address_from(SYS_getsockname, *opened);
        return made;
    }

    protocol_traits traits_;
    std::source_location site_;
};

} // namespace

setup_result<connection> dial(const context& ctx, protocol kind, std::string_view target,
                              std::source_location site) {
    const auto targets = addresses_for(ctx, kind, target, purpose::dial, site);
    if (!targets) return setup_failure(targets.error(), "dial", kind, target);
    dial_outcome made = dialer(traits_of(kind), site).to_any(ctx, *targets);
    if (!made) return setup_failure(made.error().code, "dial", kind, target, made.error().tried);
    return *std::move(made);
}

std::pair<connection, connection> memory_pair() {
    auto [first, second] = memory_end::make_pair();
    return {socket_access::wrap(std::move(first)), socket_access::wrap(std::move(second))};
}

setup_result<std::pair<connection, connection>> connected_pair(protocol kind) {
    if (kind == protocol::unix_stream && current_run() != 0) return memory_pair();
    const protocol_traits traits = traits_of(kind);
    const auto failure = [&](std::error_code code) {
        return setup_failure(code, "open", kind, "pair");
    };
    if (traits.family != AF_UNIX) return failure(errc::wrong_protocol);
    if (const int error = real_poller().start()) return failure(kernel_error(error));
    std::array<int, 2> numbers{};
    const long opened = system_call(SYS_socketpair, AF_UNIX,
                                    traits.type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, numbers.data());
    if (opened < 0) return failure(kernel_error(-opened));

    std::pair<connection, connection> ends;
    try {
        ends.first = socket_access::wrap<connection>(numbers[0], {AF_UNIX, traits.type});
    } catch (...) {
        system_call(SYS_close, numbers[1]);
        throw;
    }
    ends.second = socket_access::wrap<connection>(numbers[1], {AF_UNIX, traits.type});
    return ends;
}

} // namespace gort::net
