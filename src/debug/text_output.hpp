#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <string_view>

namespace gort::detail {

/// Formats into a buffer of its own, and passes the text on in large pieces. Does not allocate.
class text_output {
public:
    using sink = std::function<void(std::string_view)>;

    explicit text_output(const sink& destination) noexcept : destination_(destination) {}
    text_output(const text_output&) = delete;
    text_output& operator=(const text_output&) = delete;
    ~text_output() { flush(); }

    /// Cuts off what is beyond longest_piece.
    [[gnu::format(printf, 2, 3)]] void print(const char* format, ...) noexcept;

private:
    static constexpr std::size_t longest_piece = 2048;

    void flush() noexcept;

    const sink& destination_;
    std::size_t size_ = 0;
    std::array<char, 4 * longest_piece> buffer_;
};

} // namespace gort::detail
