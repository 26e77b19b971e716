// Channels: typed queues that goroutines and plain threads use to pass values and to synchronise.
//
//     gort::chan<int> squares(16);
//     gort::go([squares] {
//         gort::close_guard closing(squares);
//         for (int i = 0; i < 10; ++i) squares.send(i * i);
//     });
//     for (int square : squares) use(square);
//
// A channel is a cheap shared handle. What happened before a send is visible after the receive of
// that value, and what happened before a close is visible after a receive that reports it. A handle
// may be destroyed as soon as the operation on it returns.
#pragma once

#include <gort/detail/channel.hpp>
#include <gort/error.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>
#include <variant>

namespace gort {

/// The element of a channel that only signals. It takes no buffer space.
using unit = std::monostate;

enum class direction : std::uint8_t { both, send_only, recv_only };

template <direction D>
concept channel_can_send = D != direction::recv_only;
template <direction D>
concept channel_can_receive = D != direction::send_only;

template <class T, direction D>
class basic_chan;

// These are in <gort/context.hpp>.
class cancel_scope;
template <class T>
class chan_range;

template <class T>
using chan = basic_chan<T, direction::both>;
template <class T>
using send_chan = basic_chan<T, direction::send_only>;
template <class T>
using recv_chan = basic_chan<T, direction::recv_only>;

namespace detail {
struct channel_access {
    template <class T, direction D>
    static channel* of(const basic_chan<T, D>& handle) noexcept {
        return handle.ref_.get();
    }
    template <class Handle>
    static Handle wrap(channel_ref ref) noexcept {
        return Handle(std::move(ref));
    }
};
} // namespace detail

template <class T, direction D>
class basic_chan {
    using site_type = std::source_location;

public:
    using value_type = T;
    class iterator;

    /// A chan is unbuffered by default; a send_chan or recv_chan is nil.
    basic_chan(site_type site = site_type::current()) {
        if constexpr (D == direction::both) ref_ = make(0, site);
    }

    /// Holds up to `capacity` values. Throws std::invalid_argument if that is negative, and
    /// std::length_error if no buffer of that size can be had.
    template <std::integral Count>
        requires(D == direction::both)
    explicit basic_chan(Count capacity, site_type site = site_type::current()) {
        if constexpr (std::is_signed_v<Count>) {
            if (capacity < 0) detail::throw_negative_capacity(capacity);
        }
        ref_ = make(static_cast<std::size_t>(capacity), site);
    }

    /// The nil channel, which blocks for ever and is ignored by select. A moved-from handle is nil.
    constexpr basic_chan(std::nullptr_t) noexcept {}

    template <direction From>
        requires(From == direction::both && D != direction::both)
    basic_chan(basic_chan<T, From> other) noexcept : ref_(std::move(other.ref_)) {}

    /// Waits for room or for a receiver. Throws closed_error, leaving `value` intact, if the
    /// channel is or becomes closed.
    void send(T&& value, site_type site = site_type::current()) const
        requires channel_can_send<D>
    {
        if constexpr (detail::kind_of<T> == detail::element_kind::word) {
            detail::send_word(ref_.get(), detail::to_word(value), site);
        } else if (offer(value, detail::patience::wait, site) == detail::transfer::closed) {
            detail::throw_send_on_closed();
        }
    }
    void send(const T& value, site_type site = site_type::current()) const
        requires channel_can_send<D>
    {
        send(copy_of(value), site);
    }

    /// Fails with errc::closed or the context's error, and then leaves `value` intact. A context
    /// that is done already fails it even if there is room.
    [[nodiscard]] result<void> send(const context& limit, T&& value,
                                    site_type site = site_type::current()) const
        requires channel_can_send<D>
    {
        detail::outgoing<T> departure(value);
        const std::error_code error =
            detail::send_value(ref_.get(), departure.address(), limit, site);
        if (error) return std::unexpected(error);
        return {};
    }
    [[nodiscard]] result<void> send(const context& limit, const T& value,
                                    site_type site = site_type::current()) const
        requires channel_can_send<D>
    {
        return send(limit, copy_of(value), site);
    }

    /// Fails with errc::would_block or errc::closed, and then leaves `value` intact.
    [[nodiscard]] result<void> try_send(T&& value, site_type site = site_type::current()) const
        requires channel_can_send<D>
    {
        const detail::transfer status = offer(value, detail::patience::no_wait, site);
        if (status == detail::transfer::done) return {};
        return detail::failure_of(status);
    }
    [[nodiscard]] result<void> try_send(const T& value, site_type site = site_type::current()) const
        requires channel_can_send<D>
    {
        return try_send(copy_of(value), site);
    }

    /// Waits for a value. Empty once the channel is closed and drained.
    // NOLINTNEXTLINE(modernize-use-nodiscard): a signal is received for its own sake
    std::optional<T> recv(site_type site = site_type::current()) const
        requires channel_can_receive<D>
    {
        std::optional<T> value;
        detail::receive<T>(ref_.get(), value, detail::patience::wait, site);
        return value;
    }

    /// Fails with errc::closed once the channel is closed and drained, or with the context's error.
    /// A context that is done already fails it even if there is a value.
    [[nodiscard]] result<T> recv(const context& limit, site_type site = site_type::current()) const
        requires channel_can_receive<D>
    {
        result<T> value = detail::failure_of(detail::transfer::would_block);
        if (const std::error_code error = detail::receive<T>(ref_.get(), value, limit, site)) {
            value.error() = error;
        }
        return value;
    }

    /// Fails with errc::would_block, or with errc::closed once the channel is closed and drained.
    [[nodiscard]] result<T> try_recv(site_type site = site_type::current()) const
        requires channel_can_receive<D>
    {
        result<T> value = detail::failure_of(detail::transfer::would_block);
        const auto status = detail::receive<T>(ref_.get(), value, detail::patience::no_wait, site);
        if (status == detail::transfer::closed) value.error() = errc::closed;
        return value;
    }

    /// Releases all who wait; buffered values can still be received. Throws closed_error if the
    /// channel is closed already, and std::logic_error if it is nil.
    void close(site_type site = site_type::current()) const
        requires channel_can_send<D>
    {
        if (!try_close(site)) detail::throw_close_of_closed();
    }

    /// Like close(), but returns false if the channel was closed already.
    // NOLINTNEXTLINE(modernize-use-nodiscard): "close unless closed" needs no answer
    bool try_close(site_type site = site_type::current()) const
        requires channel_can_send<D>
    {
        return detail::close_channel(ref_.get(), site);
    }

    [[nodiscard]] std::size_t size() const noexcept { return detail::size_of(ref_.get()); }
    [[nodiscard]] std::size_t capacity() const noexcept { return detail::capacity_of(ref_.get()); }

    /// False for the nil channel.
    explicit operator bool() const noexcept { return ref_.get() != nullptr; }
    bool operator==(std::nullptr_t) const noexcept { return ref_.get() == nullptr; }
    template <direction Other>
    bool operator==(const basic_chan<T, Other>& other) const noexcept {
        return ref_.get() == other.ref_.get();
    }

    /// Range-for receives until the channel is closed and drained.
    [[nodiscard]] iterator begin(site_type site = site_type::current()) const
        requires channel_can_receive<D>
    {
        return iterator(ref_, site);
    }
    [[nodiscard]] std::default_sentinel_t end() const noexcept
        requires channel_can_receive<D>
    {
        return {};
    }

    /// For range-for: also ends when the context is done, which its err() then tells.
    [[nodiscard]] chan_range<T> range(const context& limit,
                                      site_type site = site_type::current()) const
        requires channel_can_receive<D>
    {
        return {ref_, limit, site};
    }
    /// The scope would be cancelled before the loop begins.
    void range(const cancel_scope&& temporary) const = delete;

private:
    template <class, direction>
    friend class basic_chan;
    friend detail::channel_access;

    explicit basic_chan(detail::channel_ref ref) noexcept : ref_(std::move(ref)) {}

    // T is checked here, not in the class, so that a type can hold a channel of itself.
    static detail::channel_ref make(std::size_t capacity, site_type site) {
        constexpr bool movable =
            std::is_object_v<T> && !std::is_const_v<T> && std::is_move_constructible_v<T>;
        static_assert(movable, "a channel's element must be a movable, non-const object type");
        return detail::channel_ref(
            detail::make_channel(detail::element_type_of<T>, capacity, site));
    }

    static T copy_of(const T& value) {
        static_assert(std::is_copy_constructible_v<T>,
                      "this element cannot be copied: send it with std::move");
        return value;
    }

    detail::transfer offer(T& value, detail::patience mode, site_type site) const {
        detail::outgoing<T> departure(value);
        return detail::send_value(ref_.get(), departure.address(), mode, site);
    }

    detail::channel_ref ref_;
};

template <class T, direction D>
class basic_chan<T, D>::iterator {
public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    /// An rvalue, so that `for (T value : channel)` moves.
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): not the end, as for any iterator
    T&& operator*() const noexcept { return std::move(*value_); }
    iterator& operator++() {
        value_.reset();
        detail::receive<T>(source_.get(), value_, detail::patience::wait, site_);
        return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const noexcept { return !value_; }

private:
    friend basic_chan;
    iterator(detail::channel_ref source, site_type site) : source_(std::move(source)), site_(site) {
        ++*this;
    }

    detail::channel_ref source_;
    site_type site_;
    mutable std::optional<T> value_;
};

/// Closes a channel on any way out of a scope, unless it is nil or has been closed already.
class close_guard {
public:
    template <class T, direction D>
        requires channel_can_send<D>
    [[nodiscard]] explicit close_guard(const basic_chan<T, D>& channel,
                                       std::source_location site = std::source_location::current())
        : target_(detail::channel_ref::share(detail::channel_access::of(channel))), site_(site) {}
    close_guard(close_guard&&) noexcept = default;
    close_guard& operator=(close_guard&&) = delete;
    ~close_guard() { // NOLINT(bugprone-exception-escape): only a nil channel throws
        if (target_.get() != nullptr) detail::close_channel(target_.get(), site_);
    }

private:
    detail::channel_ref target_;
    std::source_location site_;
};

} // namespace gort

template <class T, gort::direction D>
struct std::hash<gort::basic_chan<T, D>> {
    std::size_t operator()(const gort::basic_chan<T, D>& channel) const noexcept {
        return std::hash<const void*>{}(gort::detail::channel_access::of(channel));
    }
};
