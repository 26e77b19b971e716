#include "debug/text_output.hpp"

#include "base/system.hpp"

#include <sys/syscall.h>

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

void write_to_standard_error(std::string_view text) noexcept {
    while (!text.empty()) {
        const long written = system_call(SYS_write, STDERR_FILENO, text.data(), text.size());
        if (written < 0 && written != -EINTR) return;
        text.remove_prefix(static_cast<std::size_t>(std::max(written, 0L)));
    }
}

} // namespace gort::detail
