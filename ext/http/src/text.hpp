// Reading and writing HTTP's text, in ways that no locale changes.
#pragma once

#include "http_text.hpp"

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gort::http::detail {

using ext::alphabet;
using ext::is_control;
using ext::is_header_value;
using ext::is_token;
using ext::same_in_any_case;
using ext::take_until;

/// Digits, and nothing else.
inline std::optional<std::uint64_t> to_number(std::string_view text, int base = 10) noexcept {
    std::uint64_t number = 0;
    const auto [end, problem] = std::from_chars(text.begin(), text.end(), number, base);
    if (problem != std::errc() || end != text.end()) return std::nullopt;
    return number;
}

inline void append_number(std::string& out, std::uint64_t number, int base = 10) {
    std::array<char, 20> digits;
    const char* end = std::to_chars(digits.begin(), digits.end(), number, base).ptr;
    out.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

/// Empties a buffer that is used again, so that an idle connection keeps only a small one.
template <class Container>
void recycle(Container& buffer) noexcept {
    buffer.clear();
    if (buffer.capacity() * sizeof(buffer[0]) > 4096) Container().swap(buffer);
}

} // namespace gort::http::detail
