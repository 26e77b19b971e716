// Waiting for the first of several operations.
//
//     gort::select(gort::on_recv(jobs, [](std::optional<job> next) { ... }),
//                  gort::on_send(results, std::move(last), [] { ... }),
//                  gort::on_timeout(50ms, [] { ... }));
//
// Exactly one case takes effect, chosen uniformly among those that are ready. With handlers, select
// returns what the winner's returns; it runs on the caller, with no lock held. Without them it
// returns the winner's index. Cases on nil channels are ignored. Nothing is allocated.
#pragma once

#include <gort/chan.hpp>
#include <gort/clock.hpp>
#include <gort/context.hpp>
#include <gort/detail/select_cases.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

namespace gort {

/// Ready when a value can be received, or the channel is closed and drained. The handler takes a
/// std::optional<T>, empty for a closed channel, or nothing.
template <class T, direction D, class Handler = detail::no_handler>
    requires channel_can_receive<D>
[[nodiscard]] auto on_recv(const basic_chan<T, D>& channel, Handler handler = {},
                           std::source_location site = std::source_location::current()) {
    static_assert(std::invocable<Handler&, std::optional<T>> || std::invocable<Handler&>,
                  "the handler of on_recv takes a std::optional<T>, which is empty if the channel "
                  "is closed, or no arguments");
    return detail::recv_case<T, Handler>(detail::channel_access::of(channel), nullptr,
                                         std::move(handler), site);
}

/// Receives into `slot`, which is written only if this case wins.
template <class T, direction D>
    requires channel_can_receive<D>
[[nodiscard]] auto on_recv(const basic_chan<T, D>& channel, std::optional<T>& slot,
                           std::source_location site = std::source_location::current()) {
    return detail::recv_case<T, detail::no_handler>(detail::channel_access::of(channel), &slot, {},
                                                    site);
}

/// Ready when the value can be sent. An rvalue T is moved from only if this case wins; anything
/// else is copied or converted first. If the channel is closed the case is ready, and throws
/// closed_error if it wins.
template <class T, direction D, class Value = T, class Handler = detail::no_handler>
    requires channel_can_send<D>
[[nodiscard]] auto on_send(const basic_chan<T, D>& channel, Value&& value, Handler handler = {},
                           std::source_location site = std::source_location::current()) {
    static_assert(std::convertible_to<Value, T>,
                  "on_send needs a value of the channel's element type; pass a move-only one with "
                  "std::move");
    static_assert(std::invocable<Handler&>, "the handler of on_send takes no arguments");
    detail::channel* target = detail::channel_access::of(channel);
    if constexpr (std::same_as<Value, T>) {
        return detail::send_case<T, T&, Handler>(target, value, std::move(handler), site);
    } else {
        return detail::send_case<T, T, Handler>(target, std::forward<Value>(value),
                                                std::move(handler), site);
    }
}

/// Ready once the context is done.
template <class Handler = detail::no_handler>
[[nodiscard]] auto on_done(const context& watched, Handler handler = {},
                           std::source_location site = std::source_location::current()) {
    return detail::done_case<const context&, Handler>(watched, std::move(handler), site);
}
template <class Handler = detail::no_handler>
[[nodiscard]] auto on_done(const cancel_scope&& watched, Handler handler = {},
                           std::source_location site = std::source_location::current()) {
    return detail::done_case<const context&&, Handler>(std::move(watched), std::move(handler),
                                                       site);
}

/// Ready once the select has waited for `length`.
template <class Handler = detail::no_handler>
[[nodiscard]] auto on_timeout(interval length, Handler handler = {},
                              std::source_location site = std::source_location::current()) {
    return detail::time_case<detail::case_kind::timeout, Handler>(length.length(),
                                                                  std::move(handler), site);
}

/// Ready from `deadline` on; time_point::max() is never.
template <class Handler = detail::no_handler>
[[nodiscard]] auto on_deadline(clock::time_point deadline, Handler handler = {},
                               std::source_location site = std::source_location::current()) {
    return detail::time_case<detail::case_kind::deadline, Handler>(deadline.time_since_epoch(),
                                                                   std::move(handler), site);
}

/// Wins if there was an instant at which no other case was ready, so that select does not wait.
template <class Handler = detail::no_handler>
[[nodiscard]] auto otherwise(Handler handler = {},
                             std::source_location site = std::source_location::current()) {
    return detail::time_case<detail::case_kind::otherwise, Handler>({}, std::move(handler), site);
}

namespace detail {

template <class Case>
using handler_result = decltype(std::declval<Case&>().finish(transfer::done));

template <class Result, class First, class... Rest>
Result finish_winner(selected winner, First& first, Rest&... rest) {
    if constexpr (sizeof...(Rest) > 0) {
        if (winner.index != 0) {
            return finish_winner<Result>({winner.index - 1, winner.status}, rest...);
        }
    }
    return first.finish(winner.status);
}

template <class First, class... Rest>
decltype(auto) select_in(case_order order, First& first, Rest&... rest) {
    constexpr std::size_t count = 1 + sizeof...(Rest);
    constexpr int defaults =
        (int{First::kind == case_kind::otherwise} + ... + int{Rest::kind == case_kind::otherwise});
    static_assert(defaults <= 1, "a select takes at most one otherwise()");

    const std::array<raw_case, count> cases{first.describe(), rest.describe()...};
    std::array<case_scratch, count> scratch;
    const selected winner =
        select_among(cases.data(), scratch.data(), count, order,
                     defaults == 0 ? patience::wait : patience::no_wait, first.site);

    if constexpr (!(First::has_handler || ... || Rest::has_handler)) {
        finish_winner<void>(winner, first, rest...);
        return std::size_t{winner.index};
    } else if constexpr ((std::same_as<handler_result<First>, handler_result<Rest>> && ...)) {
        return finish_winner<handler_result<First>>(winner, first, rest...);
    } else {
        using common = std::common_type<handler_result<First>, handler_result<Rest>...>;
        static_assert(
            requires { typename common::type; }, "the handlers of a select must return a common "
                                                 "type; a case with no handler returns void");
        return finish_winner<typename common::type>(winner, first, rest...);
    }
}

} // namespace detail

template <detail::select_case First, detail::select_case... Rest>
// NOLINTNEXTLINE(*-missing-std-forward): the cases are used where they stand
decltype(auto) select(First&& first, Rest&&... rest) {
    return detail::select_in(detail::case_order::random, first, rest...);
}

/// Like select, but the first ready case wins, not a random one.
template <detail::select_case First, detail::select_case... Rest>
// NOLINTNEXTLINE(*-missing-std-forward): the cases are used where they stand
decltype(auto) select_ordered(First&& first, Rest&&... rest) {
    return detail::select_in(detail::case_order::written, first, rest...);
}

/// With no cases, waits for ever.
[[noreturn]] void select(std::source_location site = std::source_location::current());

} // namespace gort
