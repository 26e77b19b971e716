// Writing the numbers and texts of docs/trace-format.md. The caller sees to the room.
#pragma once

#include "base/trace_format.hpp"

#include <gort/trace.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

namespace gort::detail::trace {

inline constexpr std::size_t longest_number = 10;
/// With the sync that may precede it.
inline constexpr std::size_t longest_event = longest_trace_text + (16 * longest_number);

/// An address, which is written as its distance from the stream's last.
struct object_field {
    const void* address;
};

/// Never splits a UTF-8 sequence.
inline std::string_view shortened(std::string_view text, std::size_t most) noexcept {
    if (text.size() <= most) return text;
    for (int back = 0; back < 3 && (static_cast<unsigned char>(text[most]) & 0xc0) == 0x80;
         ++back) {
        --most;
    }
    return text.substr(0, most);
}

struct encoder {
    std::byte* cursor;
    std::uintptr_t object = 0;

    [[gnu::always_inline]] void put(std::uint64_t number) noexcept {
        for (; number >= 0x80; number >>= 7) *cursor++ = static_cast<std::byte>(number | 0x80);
        *cursor++ = static_cast<std::byte>(number);
    }

    template <class Enum>
        requires std::is_enum_v<Enum>
    [[gnu::always_inline]] void put(Enum small) noexcept {
        *cursor++ = static_cast<std::byte>(small);
    }

    [[gnu::always_inline]] void put(object_field field) noexcept {
        const auto address = reinterpret_cast<std::uintptr_t>(field.address);
        const std::uint64_t step = address - std::exchange(object, address);
        put((step << 1) ^ (0 - (step >> 63)));
    }

    void put(std::string_view text) noexcept {
        put(text.size());
        if (!text.empty()) std::memcpy(cursor, text.data(), text.size());
        cursor += text.size();
    }

    template <class... Fields>
    [[gnu::always_inline]] void put_all(Fields... fields) noexcept {
        (put(fields), ...);
    }
};

} // namespace gort::detail::trace
