// The untyped channel that the library implements, and how typed values reach it.
#pragma once

#include <gort/detail/wait_list.hpp>
#include <gort/error.hpp>
#include <gort/plainly_movable.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

namespace gort {
class context;
}

namespace gort::detail {

struct channel;

/// Words and bytes are trivially copyable, and the library copies them under the channel's lock.
/// Objects are moved and destroyed by users' code, with the lock released, unless the channel takes
/// them as `plain`. That is only ever a channel's kind, never an element_type's.
enum class element_kind : std::uint8_t { word, bytes, object, plain };

struct element_type {
    element_kind kind;
    bool moves_plainly;
    std::size_t size; // zero for an empty trivial type
    std::size_t alignment;
    put_function move_construct;
    void (*destroy)(void* element) noexcept;
};

enum class transfer : std::uint8_t { done, closed, would_block, cancelled };
enum class patience : std::uint8_t { wait, no_wait };

struct received_word {
    std::uint64_t word;
    transfer status;
};

// Below, a null channel is the nil channel.
channel* make_channel(const element_type& type, std::size_t capacity, std::source_location site);
void retain(channel* target) noexcept;
void release(channel* target) noexcept;
std::size_t size_of(channel* target) noexcept;
std::size_t capacity_of(const channel* target) noexcept;
/// False if it was closed already. Throws std::logic_error for the nil channel.
bool close_channel(channel* target, std::source_location site);

void send_word(channel* target, std::uint64_t word, std::source_location site); // throws if closed
received_word recv_word(channel* target, std::source_location site);
transfer send_value(channel* target, void* value, patience mode, std::source_location site);
transfer recv_value(channel* target, void* sink, put_function put, patience mode,
                    std::source_location site);

/// Each returns errc::closed, the error of `limit`, or nothing.
std::error_code send_value(channel* target, void* value, const context& limit,
                           std::source_location site);
std::error_code recv_value(channel* target, void* sink, put_function put, const context& limit,
                           std::source_location site);

[[noreturn]] void throw_send_on_closed();
[[noreturn]] void throw_close_of_closed();
[[noreturn]] void throw_negative_capacity(std::intmax_t capacity);

inline std::unexpected<std::error_code> failure_of(transfer status) noexcept {
    return std::unexpected(
        make_error_code(status == transfer::closed ? errc::closed : errc::would_block));
}

// NOLINTBEGIN(bugprone-sizeof-expression): an element may be a pointer

template <class T>
inline constexpr element_kind kind_of = !std::is_trivially_copyable_v<T>     ? element_kind::object
                                        : sizeof(T) <= sizeof(std::uint64_t) ? element_kind::word
                                                                             : element_kind::bytes;

template <class T>
inline constexpr element_type element_type_of{
    kind_of<T>,
    plainly_movable<T>&& std::is_nothrow_move_constructible_v<T>,
    kind_of<T> == element_kind::word&& std::is_empty_v<T> ? 0 : sizeof(T),
    alignof(T),
    [](void* sink, void* source) { ::new (sink) T(std::move(*static_cast<T*>(source))); },
    [](void* element) noexcept { std::destroy_at(static_cast<T*>(element)); }};

template <class T>
std::uint64_t to_word(const T& value) noexcept {
    std::uint64_t word = 0;
    if constexpr (!std::is_empty_v<T>) std::memcpy(&word, std::addressof(value), sizeof(T));
    return word;
}

template <class T>
T from_bytes(const void* source) noexcept {
    std::array<std::byte, sizeof(T)> bytes;
    std::memcpy(bytes.data(), source, sizeof(T));
    return std::bit_cast<T>(bytes);
}

/// A value on its way into a channel, in the form that the library reads. It borrows the value,
/// which is moved from only if the send happens.
template <class T>
class outgoing {
public:
    explicit outgoing(T& value) noexcept {
        if constexpr (is_word) {
            held_ = to_word(value);
        } else {
            held_ = std::addressof(value);
        }
    }
    [[nodiscard]] void* address() noexcept {
        if constexpr (is_word) {
            return &held_;
        } else {
            return held_;
        }
    }

private:
    static constexpr bool is_word = kind_of<T> == element_kind::word;
    std::conditional_t<is_word, std::uint64_t, T*> held_;
};

template <class T>
void put_into(std::optional<T>& holder, std::type_identity_t<T>&& value) {
    holder.emplace(std::move(value));
}

/// `holder` holds an error before the call, and again if the move throws.
template <class T>
void put_into(result<T>& holder, std::type_identity_t<T>&& value) {
    std::destroy_at(&holder);
    try {
        std::construct_at(&holder, std::in_place, std::move(value));
    } catch (...) {
        std::construct_at(&holder, failure_of(transfer::would_block));
        throw;
    }
}

/// Where a received value lands on its way into an empty Holder, an optional or a result. An object
/// is moved straight into the holder, so that a move that throws cannot lose it on the way.
template <class T, class Holder>
class incoming {
public:
    static constexpr bool is_object = kind_of<T> == element_kind::object;

    [[nodiscard]] void* sink(Holder& holder) noexcept {
        return is_object ? static_cast<void*>(&holder) : bytes_.data();
    }
    static void put(void* sink, void* source) {
        put_into<T>(*static_cast<Holder*>(sink), std::move(*static_cast<T*>(source)));
    }
    /// Call once the library has reported a transfer.
    void finish(Holder& holder) noexcept {
        if constexpr (!is_object) put_into<T>(holder, from_bytes<T>(bytes_.data()));
    }

private:
    static constexpr std::size_t word_size = sizeof(std::uint64_t);
    std::array<std::byte, is_object ? 1 : sizeof(T) < word_size ? word_size : sizeof(T)> bytes_;
};

// NOLINTEND(bugprone-sizeof-expression)

template <class T, class Holder>
transfer receive(channel* source, Holder& holder, patience mode, std::source_location site) {
    if constexpr (kind_of<T> == element_kind::word) {
        if (mode == patience::wait) {
            const received_word got = recv_word(source, site);
            if (got.status == transfer::done) put_into<T>(holder, from_bytes<T>(&got.word));
            return got.status;
        }
    }
    incoming<T, Holder> arrival;
    const transfer status = recv_value(source, arrival.sink(holder), &arrival.put, mode, site);
    if (status == transfer::done) arrival.finish(holder);
    return status;
}

template <class T, class Holder>
std::error_code receive(channel* source, Holder& holder, const context& limit,
                        std::source_location site) {
    incoming<T, Holder> arrival;
    const std::error_code error =
        recv_value(source, arrival.sink(holder), &arrival.put, limit, site);
    if (!error) arrival.finish(holder);
    return error;
}

/// One counted reference to a channel.
class channel_ref {
public:
    constexpr channel_ref() noexcept = default;
    /// Takes over a reference that the caller holds.
    explicit channel_ref(channel* adopted) noexcept : target_(adopted) {}
    channel_ref(const channel_ref& other) noexcept : target_(other.target_) { retain(target_); }
    channel_ref(channel_ref&& other) noexcept : target_(std::exchange(other.target_, nullptr)) {}
    channel_ref& operator=(channel_ref other) noexcept {
        std::swap(target_, other.target_);
        return *this;
    }
    ~channel_ref() {
        if (target_ != nullptr) release(target_);
    }

    static channel_ref share(channel* target) noexcept {
        retain(target);
        return channel_ref(target);
    }
    [[nodiscard]] channel* get() const noexcept { return target_; }

private:
    channel* target_ = nullptr;
};

} // namespace gort::detail
