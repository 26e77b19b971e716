// What the kernel can tell about, and do for, one thread of this process. Nothing here allocates.
#pragma once

#include "base/nanos.hpp"
#include "base/published.hpp"

#include <pthread.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace gort::detail {

/// The start of a file in the thread's directory of /proc, or nothing.
std::string_view read_task_file(int thread, const char* name, std::span<char> buffer) noexcept;
/// As ps shows it, or zero.
char thread_state_letter(int thread) noexcept;

/// How Linux numbers a thread's processor-time clock.
inline clockid_t clock_of(int thread) noexcept {
    return static_cast<clockid_t>((~static_cast<unsigned>(thread) << 3U) | 6U);
}

/// Unlike pthread_setname_np, it opens nothing that a concurrent fork and exec would inherit.
void name_thread(pthread_t thread, std::string_view name) noexcept;

enum class thread_state : std::uint8_t { runnable, asleep, unknown };

/// Anyone may ask; after the thread has ended, the answers mean nothing.
class thread_probe {
public:
    void adopt_this_thread() noexcept;

    [[nodiscard]] int id() const noexcept { return id_; }
    /// Costs a system call.
    [[nodiscard]] nanos processor_time() const noexcept;
    /// Each of these costs about six.
    [[nodiscard]] thread_state state() const noexcept;
    /// In std::mutex, malloc, or another of glibc's locks; not on a condition or a future.
    [[nodiscard]] bool waits_for_lock() const noexcept;

private:
    published<int> id_;
};

/// From Linux 6.12, a thread that asks for short slices runs as soon as it wakes, even on a busy
/// core. Its share of the core does not change.
void ask_for_short_slices(bool wanted) noexcept;

} // namespace gort::detail
