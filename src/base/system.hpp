// Small services of the machine and the kernel.
#pragma once

#include "base/nanos.hpp"

#include <gort/detail/errno.hpp>

#include <unistd.h>

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>

namespace gort::detail {

inline constexpr std::size_t cache_line = 64;

/// Returns the result, or the negated error. It leaves errno, which belongs to the goroutine,
/// alone, and bypasses the sanitizers' interceptors, which would take gort's calls for the
/// program's.
template <class... Args>
long system_call(long number, Args... arguments) noexcept {
    const int saved = errno;
    const long result = ::syscall(number, arguments...);
    const long outcome = result == -1 ? -errno : result;
    errno = saved;
    return outcome;
}

/// system_call() with no call of a function. The kernel's own calls overrun the processor's record
/// of return addresses, so each frame that was open across it costs a mispredicted return.
template <class... Args>
[[gnu::always_inline]] inline long inline_system_call(long number, Args... arguments) noexcept {
    const auto to_word = []<class T>(T value) {
        if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
            return reinterpret_cast<long>(value);
        } else {
            return static_cast<long>(value);
        }
    };
    const std::array<long, 6> words{to_word(arguments)...};
    const auto [first, second_word, third, fourth, fifth, sixth] = words;
#if defined(__x86_64__)
    register long r10 asm("r10") = fourth;
    register long r8 asm("r8") = fifth;
    register long r9 asm("r9") = sixth;
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"(first), "S"(second_word), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                 : "rcx", "r11", "memory");
    return number;
#else
    return system_call(number, first, second_word, third, fourth, fifth, sixth);
#endif
}

inline void cpu_relax() noexcept {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("isb" ::: "memory");
#endif
}

/// A parked stack is often cold, and what its resumption needs lies within a few lines. Fetching
/// them together, and several stacks together, overlaps what would be a chain of misses.
[[gnu::always_inline]] inline void prefetch_around(const void* place) noexcept {
    const auto* middle = static_cast<const char*>(place);
    __builtin_prefetch(middle - (2 * cache_line));
    __builtin_prefetch(middle - cache_line);
    __builtin_prefetch(middle);
    __builtin_prefetch(middle + cache_line);
    __builtin_prefetch(middle + (2 * cache_line));
}

/// Waits for another thread to finish a few instructions: spins, and sleeps if that thread seems to
/// have been descheduled.
class backoff {
public:
    void pause() noexcept;

private:
    unsigned rounds_ = 0;
};

/// Returns the time.
nanos spin_until(nanos deadline) noexcept;

/// Sleeps the thread, unless a signal cuts it short.
void nap(nanos length) noexcept;

/// The start of a file, or nothing if it cannot be read. Does not allocate.
std::string_view read_small_file(const char* path, std::span<char> buffer) noexcept;

/// Waits for room even if the descriptor is non-blocking. Returns an error number, or zero.
int write_all(int descriptor, std::span<const std::byte> bytes) noexcept;

/// The cores that a thread may run on; zero is the caller.
int usable_cores(int thread = 0) noexcept;

} // namespace gort::detail
