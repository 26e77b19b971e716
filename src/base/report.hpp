// Messages to standard error. They take no lock and allocate nothing, so that they work in signal
// handlers and when memory has run out.
#pragma once

#include <string_view>

namespace gort::detail {

/// Raises no SIGPIPE, which would end the process for something that it did not write.
void write_to_standard_error(std::string_view text) noexcept;

[[gnu::format(printf, 1, 2)]] void report(const char* format, ...) noexcept;

/// What fatal() calls between its report and the abort.
void set_fatal_epilogue(void (*epilogue)() noexcept) noexcept;

/// Reports, and aborts.
[[noreturn, gnu::format(printf, 1, 2)]] void fatal(const char* format, ...) noexcept;

/// For a system call that gort cannot do without.
[[noreturn]] void fatal_refusal(const char* call, int error) noexcept;

const char* error_text(int error) noexcept;

/// A soft resource limit, as text.
class limit_text {
public:
    explicit limit_text(int resource) noexcept;
    [[nodiscard]] const char* c_str() const noexcept { return text_; }

private:
    char text_[24] = "unlimited"; // NOLINT(modernize-avoid-c-arrays)
};

} // namespace gort::detail
