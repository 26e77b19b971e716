// The cases of a select. Each describes itself to the library, and finishes its work if it wins.
#pragma once

#include <gort/clock.hpp>
#include <gort/context.hpp>
#include <gort/detail/channel.hpp>
#include <gort/detail/wait_list.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

namespace gort::detail {

enum class case_kind : std::uint8_t { recv, send, done, timeout, deadline, otherwise };

/// A case as the library sees it.
struct raw_case {
    case_kind kind;
    channel* target = nullptr;
    void* value = nullptr; // what to send, where to receive, or a context_node
    union {
        put_function put = nullptr;
        clock::rep time; // a length for a timeout, an instant for a deadline
    };
};

/// Room that the library needs for each case while it waits.
struct case_scratch {
    wait_link link;
    wait_list* queue;
    // Lists that are as long as the cases at most, but in orders of their own.
    channel* lock_order;
    std::uint32_t ready_case;
};

enum class case_order : std::uint8_t { random, written };

struct selected {
    std::size_t index;
    transfer status; // done or closed
};

/// `mode` is no_wait if there is a default case.
selected select_among(const raw_case* cases, case_scratch* scratch, std::size_t count,
                      case_order order, patience mode, std::source_location site);

struct no_handler {
    void operator()() const noexcept {}
};

/// What all cases share. A case borrows its channel, and so must be used in the expression that
/// made it.
template <case_kind Kind, class Handler>
struct case_base {
    static constexpr case_kind kind = Kind;
    static constexpr bool has_handler = !std::same_as<Handler, no_handler>;

    [[no_unique_address]] Handler handler;
    std::source_location site;
};

template <class T, class Handler>
struct recv_case : case_base<case_kind::recv, Handler> {
    recv_case(channel* from, std::optional<T>* into, Handler on_win, std::source_location where)
        : recv_case::case_base{std::move(on_win), where}, source(from), slot(into) {}

    raw_case describe() noexcept { return land_in(slot != nullptr && !*slot ? *slot : value); }
    /// Holds for any number of waits, whatever the slot holds before each.
    raw_case describe_for_reuse() noexcept { return land_in(value); }

    raw_case land_in(std::optional<T>& empty) noexcept {
        landing = &empty;
        return {case_kind::recv, source, arrival.sink(empty), {.put = &arrival.put}};
    }

    decltype(auto) finish(transfer status) {
        // Empties `value` here, since the next receive would destroy it while the channel is busy.
        struct emptier {
            std::optional<T>& held;
            ~emptier() { held.reset(); }
        } const afterwards{value};

        if (status == transfer::done) arrival.finish(*landing);
        if (slot != nullptr && landing != slot) {
            slot->reset();
            if (value) slot->emplace(std::move(*value));
        }
        if constexpr (std::invocable<Handler&, std::optional<T>>) {
            return std::invoke(this->handler, std::move(value));
        } else {
            return std::invoke(this->handler);
        }
    }

    channel* source;
    std::optional<T>* slot; // the caller's, or null
    std::optional<T>* landing = nullptr;
    std::optional<T> value;
    incoming<T, std::optional<T>> arrival;
};

/// Stored is T for a value that the case owns, and T& for one that it moves from if it wins.
template <class T, class Stored, class Handler>
struct send_case : case_base<case_kind::send, Handler> {
    template <class Value>
    send_case(channel* to, Value&& given, Handler on_win, std::source_location where)
        : send_case::case_base{std::move(on_win), where}, target(to),
          value(std::forward<Value>(given)), departure(value) {}

    raw_case describe() noexcept {
        departure = outgoing<T>(value);
        return {case_kind::send, target, departure.address(), {}};
    }

    decltype(auto) finish(transfer status) {
        if (status == transfer::closed) throw_send_on_closed();
        return std::invoke(this->handler);
    }

    send_case<T, T, Handler> owning() && {
        return {target, std::move(value), std::move(this->handler), this->site};
    }

    channel* target;
    Stored value;
    outgoing<T> departure;
};

/// Held is a reference to a context, an rvalue one for a temporary scope, or a context of its own.
template <class Held, class Handler>
struct done_case : case_base<case_kind::done, Handler> {
    done_case(Held given, Handler on_win, std::source_location where)
        : done_case::case_base{std::move(on_win), where}, watched(std::forward<Held>(given)) {
        static_assert(std::invocable<Handler&>, "the handler of on_done takes no arguments");
    }

    [[nodiscard]] raw_case describe() const noexcept {
        return {case_kind::done, nullptr, context_access::of(watched), {}};
    }
    decltype(auto) finish(transfer /*status*/) { return std::invoke(this->handler); }

    done_case<context, Handler> owning() && {
        static_assert(!std::is_rvalue_reference_v<Held>,
                      "a selector would outlive this temporary cancel_scope: give it a name");
        return {watched, std::move(this->handler), this->site};
    }

    Held watched;
};

/// A timeout, a deadline or the default.
template <case_kind Kind, class Handler>
struct time_case : case_base<Kind, Handler> {
    time_case(clock::duration when, Handler on_win, std::source_location where)
        : time_case::case_base{std::move(on_win), where}, time(when.count()) {
        static_assert(std::invocable<Handler&>,
                      "the handler of on_timeout, on_deadline or otherwise takes no arguments");
    }

    [[nodiscard]] raw_case describe() const noexcept {
        return {Kind, nullptr, nullptr, {.time = time}};
    }
    decltype(auto) finish(transfer /*status*/) { return std::invoke(this->handler); }

    clock::rep time;
};

/// Satisfied by temporaries made by on_recv, on_send and their kin.
template <class Case>
concept select_case = !std::is_reference_v<Case> && requires(Case& one) {
    { one.describe() } -> std::same_as<raw_case>;
};

} // namespace gort::detail
