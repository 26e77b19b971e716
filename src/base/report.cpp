#include "base/report.hpp"

#include "base/system.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace gort::detail {
namespace {

constinit std::atomic<void (*)() noexcept> fatal_epilogue{nullptr};

[[gnu::format(printf, 2, 0)]] void write_line(std::string_view prefix, const char* format,
                                              va_list arguments) noexcept {
    std::array<char, 1024> line;
    std::size_t length = prefix.copy(line.data(), prefix.size());
    const std::size_t room = line.size() - length;
    const int wanted = std::vsnprintf(line.data() + length, room, format, arguments);
    length += std::min(static_cast<std::size_t>(std::max(wanted, 0)), room - 1);
    line[length++] = '\n';
    write_to_standard_error({line.data(), length});
}

} // namespace

void write_to_standard_error(std::string_view text) noexcept {
    const std::uint64_t sigpipe = std::uint64_t{1} << (SIGPIPE - 1); // as the kernel keeps a set
    std::uint64_t blocked = 0;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, &sigpipe, &blocked, sizeof sigpipe);
    if (write_all(STDERR_FILENO, std::as_bytes(std::span(text))) == EPIPE) {
        const timespec at_once{};
        system_call(SYS_rt_sigtimedwait, &sigpipe, nullptr, &at_once, sizeof sigpipe);
    }
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, nullptr, sizeof blocked);
}

void report(const char* format, ...) noexcept {
    va_list arguments;
    va_start(arguments, format);
    write_line("gort: ", format, arguments);
    va_end(arguments);
}

void set_fatal_epilogue(void (*epilogue)() noexcept) noexcept {
    fatal_epilogue = epilogue;
}

void fatal(const char* format, ...) noexcept {
    va_list arguments;
    va_start(arguments, format);
    write_line("gort: fatal: ", format, arguments);
    va_end(arguments);
    if (const auto epilogue = fatal_epilogue.load()) epilogue();
    std::abort();
}

void fatal_refusal(const char* call, int error) noexcept {
    fatal("the kernel refuses %s (%s), which gort needs. A sandbox must allow it", call,
          error_text(error));
}

const char* error_text(int error) noexcept {
    const char* text = strerrordesc_np(error);
    return text != nullptr ? text : "unknown error";
}

limit_text::limit_text(int resource) noexcept {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        *std::to_chars(text_, text_ + sizeof text_ - 1, limit.rlim_cur).ptr = '\0';
    }
}

} // namespace gort::detail
