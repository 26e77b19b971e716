#include "debug/text_output.hpp"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <utility>

namespace gort::detail {

void text_output::print(const char* format, ...) noexcept {
    if (buffer_.size() - size_ < longest_piece) flush();
    va_list arguments;
    va_start(arguments, format);
    const int wanted = std::vsnprintf(buffer_.data() + size_, longest_piece, format, arguments);
    va_end(arguments);
    size_ += std::min(static_cast<std::size_t>(std::max(wanted, 0)), longest_piece - 1);
}

void text_output::flush() noexcept {
    destination_({buffer_.data(), std::exchange(size_, 0)});
}

} // namespace gort::detail
