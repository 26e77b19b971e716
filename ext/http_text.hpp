// HTTP's classes of characters, which no locale changes, for the server and the client.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace gort::ext {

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

/// Whether the text would stay one header's value.
inline bool is_header_value(std::string_view text) noexcept {
    return std::ranges::none_of(text, [](char c) { return is_control(c) && c != '\t'; });
}

inline bool same_in_any_case(std::string_view a, std::string_view b) noexcept {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : int{c}; };
    return std::ranges::equal(a, b, {}, lower, lower);
}

/// Removes what comes before the first `separator`, and that too, and returns the former.
inline std::string_view take_until(std::string_view& text, char separator) noexcept {
    const std::string_view taken = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
}

} // namespace gort::ext
