#include "debug/process_threads.hpp"

#include "base/system.hpp"
#include "base/thread_probe.hpp"
#include "base/threads.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <charconv>
#include <string_view>

namespace gort::detail {
namespace {

bool has_receive_timeout(std::uint64_t descriptor) noexcept {
    timeval limit{};
    socklen_t size = sizeof limit;
    system_call(SYS_getsockopt, descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, &size);
    return limit.tv_sec != 0 || limit.tv_usec != 0;
}

bool restarts(long number, std::span<const std::uint64_t> arguments) noexcept {
    switch (number) {
    case SYS_futex:
        return arguments[3] == 0;
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4:
        return !has_receive_timeout(arguments[0]);
    case SYS_recvfrom:
        return !has_receive_timeout(arguments[0]) && (arguments[3] & MSG_WAITALL) == 0;
    default:
        return number == SYS_wait4 || number == SYS_waitid || number == SYS_flock;
    }
}

bool replaces_mask(long number, std::span<const std::uint64_t> arguments) noexcept {
    switch (number) {
    case SYS_ppoll:
        return arguments[3] != 0;
    case SYS_epoll_pwait:
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2:
#endif
        return arguments[4] != 0;
    case SYS_pselect6:
        return arguments[5] != 0;
    default:
        return number == SYS_rt_sigtimedwait || number == SYS_rt_sigsuspend;
    }
}

} // namespace

bool for_each_thread(const std::function<bool(int)>& visit) noexcept {
    const long directory =
        system_call(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) return false;
    alignas(dirent64) std::array<char, 2048> entries;
    bool wanted = true;
    long length = 0;
    while (wanted &&
           (length = system_call(SYS_getdents64, directory, entries.data(), entries.size())) > 0) {
        for (long offset = 0; wanted && offset < length;) {
            const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + offset);
            offset += entry->d_reclen;
            const std::string_view name = entry->d_name;
            int thread = 0;
            std::from_chars(name.begin(), name.end(), thread);
            if (thread != 0) wanted = visit(thread);
        }
    }
    system_call(SYS_close, directory);
    return wanted && length == 0;
}

std::optional<sleeping_threads> survey_sleeping_threads(std::size_t most) noexcept {
    std::size_t count = 0;
    if (!for_each_thread([&](int) { return ++count <= most; })) return {};

    sleeping_threads found;
    const bool all_asleep = for_each_thread([&found](int thread) {
        ++found.count;
        found.id_sum += static_cast<std::uint64_t>(thread);
        if (thread == gettid() || bystander_thread::is_one(thread)) return true;
        found.processor_time += read_clock(clock_of(thread));
        return thread_state_letter(thread) == 'S';
    });
    return all_asleep && found.count <= most ? std::optional(found) : std::nullopt;
}

std::optional<blocked_call> find_blocked_call(int thread) noexcept {
    // The number, then in hexadecimal six arguments, the stack pointer and the instruction.
    std::array<char, 256> buffer;
    const std::string_view text = read_task_file(thread, "syscall", buffer);
    long number = -1;
    const char* rest = std::from_chars(text.begin(), text.end(), number).ptr;
    if (number < 0) return {};
    std::array<std::uint64_t, 8> fields{};
    for (std::uint64_t& field : fields) {
        constexpr std::string_view prefix = " 0x";
        if (!std::string_view(rest, text.end()).starts_with(prefix)) return {};
        rest = std::from_chars(rest + prefix.size(), text.end(), field, 16).ptr;
    }
    return blocked_call{number, fields.back(), restarts(number, fields),
                        replaces_mask(number, fields)};
}

} // namespace gort::detail
