// One word of a command: any bytes, or a number. Bytes are viewed, not copied, and reach Redis with
// their length, so nothing in them can end the word or start another command.
#pragma once

#include <gort/net/buffer.hpp>

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>

namespace gort::redis {

class argument {
public:
    template <std::convertible_to<net::const_buffer> Bytes>
    argument(const Bytes& bytes) noexcept {
        const net::const_buffer viewed(bytes);
        viewed_ = reinterpret_cast<const char*>(viewed.data());
        size_ = viewed.size();
    }

    template <class Number>
        requires(std::integral<Number> && sizeof(Number) > 1) || std::same_as<Number, double> ||
                std::same_as<Number, float>
    argument(Number number) noexcept {
        const char* end = std::to_chars(digits_.begin(), digits_.end(), number).ptr;
        size_ = static_cast<std::size_t>(end - digits_.data());
    }

    [[nodiscard]] std::string_view bytes() const noexcept {
        return {viewed_ != nullptr ? viewed_ : digits_.data(), size_};
    }

private:
    const char* viewed_ = nullptr;
    std::size_t size_ = 0;
    std::array<char, 24> digits_{}; // the longest double takes them all
};

/// A command's name, and then its arguments.
using command = std::span<const argument>;

} // namespace gort::redis
