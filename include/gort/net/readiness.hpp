// Waiting on descriptors that gort does not own: a pipe, an eventfd, another library's socket.
//
//     gort::select(gort::net::on_readable(pipe_end, [&] { drain(pipe_end); }),
//                  gort::on_recv(commands, obey),
//                  gort::on_timeout(1s, [] { ... }));
//
// "Ready" means what it does to poll(): a read or write would not block now, perhaps because it
// would fail. A regular file is always ready. gort neither changes the descriptor nor remembers it,
// so its owner may close it at any time when no one is waiting on it.
#pragma once

#include <gort/context.hpp>
#include <gort/detail/select_cases.hpp>
#include <gort/error.hpp>
#include <gort/net/socket.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <source_location>
#include <utility>

namespace gort::detail {

enum class io_side : std::uint8_t { read, write };

result<void> wait_until_ready(const context& ctx, int descriptor, io_side side,
                              std::source_location site);

/// A channel that has a value whenever the descriptor is ready. Nil for a negative one.
channel_ref watch_readiness(int descriptor, io_side side);
channel_ref watch_readiness(const net::socket& watched, io_side side);
result<void> readiness_outcome(std::int64_t value) noexcept;

template <class Target>
concept pollable = std::same_as<Target, int> || std::derived_from<Target, net::socket>;

template <class Handler>
struct readiness_case : case_base<case_kind::recv, Handler> {
    static_assert(
        std::invocable<Handler&, result<void>> || std::invocable<Handler&>,
        "the handler of on_readable or on_writable takes a result<void>, or no arguments");

    readiness_case(channel_ref watch, Handler on_win, std::source_location where)
        : readiness_case::case_base{std::move(on_win), where}, source(std::move(watch)) {}

    raw_case describe() noexcept { return {case_kind::recv, source.get(), &value, {}}; }
    raw_case describe_for_reuse() noexcept { return describe(); }

    decltype(auto) finish(transfer /*status*/) {
        if constexpr (std::invocable<Handler&, result<void>>) {
            return std::invoke(this->handler, readiness_outcome(value));
        } else {
            return std::invoke(this->handler);
        }
    }

    channel_ref source;
    std::int64_t value = 0;
};

} // namespace gort::detail

namespace gort::net {

[[nodiscard]] inline result<void>
wait_readable(const context& ctx, int descriptor,
              std::source_location site = std::source_location::current()) {
    return detail::wait_until_ready(ctx, descriptor, detail::io_side::read, site);
}
[[nodiscard]] inline result<void>
wait_readable(int descriptor, std::source_location site = std::source_location::current()) {
    return wait_readable({}, descriptor, site);
}

[[nodiscard]] inline result<void>
wait_writable(const context& ctx, int descriptor,
              std::source_location site = std::source_location::current()) {
    return detail::wait_until_ready(ctx, descriptor, detail::io_side::write, site);
}
[[nodiscard]] inline result<void>
wait_writable(int descriptor, std::source_location site = std::source_location::current()) {
    return wait_writable({}, descriptor, site);
}

/// Cases of select, for a descriptor or for one of gort's sockets, whose deadlines they ignore. The
/// case is also ready if it cannot wait, as on a closed socket; a handler that takes a result<void>
/// is told why. A negative descriptor or an empty handle is ignored, as a nil channel is.
template <detail::pollable Target, class Handler = detail::no_handler>
[[nodiscard]] auto on_readable(const Target& target, Handler handler = {},
                               std::source_location site = std::source_location::current()) {
    return detail::readiness_case<Handler>(detail::watch_readiness(target, detail::io_side::read),
                                           std::move(handler), site);
}

template <detail::pollable Target, class Handler = detail::no_handler>
[[nodiscard]] auto on_writable(const Target& target, Handler handler = {},
                               std::source_location site = std::source_location::current()) {
    return detail::readiness_case<Handler>(detail::watch_readiness(target, detail::io_side::write),
                                           std::move(handler), site);
}

} // namespace gort::net
