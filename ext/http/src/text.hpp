// HTTP's classes of characters, which no locale changes.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gort::http::detail {

/// The ASCII letters and digits, and some marks.
class alphabet {
public:
    consteval explicit alphabet(std::string_view marks) {
        for (unsigned letter = 0; letter < 26; ++letter) {
            has_['a' + letter] = has_['A' + letter] = true;
        }
        for (unsigned digit = '0'; digit <= '9'; ++digit) has_[digit] = true;
        for (const char mark : marks) has_[static_cast<unsigned char>(mark)] = true;
    }

    [[nodiscard]] bool spells(std::string_view text) const noexcept {
        return std::ranges::all_of(text,
                                   [this](char c) { return has_[static_cast<unsigned char>(c)]; });
    }

private:
    std::array<bool, 256> has_{};
};

inline bool is_token(std::string_view text) noexcept {
    static constexpr alphabet token("!#$%&'*+-.^_`|~");
    return !text.empty() && token.spells(text);
}

inline bool is_control(char c) noexcept {
    return static_cast<unsigned char>(c) < ' ' || c == '\x7f';
}

inline bool same_in_any_case(std::string_view a, std::string_view b) noexcept {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : int{c}; };
    return std::ranges::equal(a, b, {}, lower, lower);
}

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

/// Removes what comes before the first `separator`, and that too, and returns the former.
inline std::string_view take_until(std::string_view& text, char separator) noexcept {
    const std::string_view taken = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
}

/// Empties a buffer that is used again, so that an idle connection keeps only a small one.
template <class Container>
void recycle(Container& buffer) noexcept {
    buffer.clear();
    if (buffer.capacity() * sizeof(buffer[0]) > 4096) Container().swap(buffer);
}

} // namespace gort::http::detail
