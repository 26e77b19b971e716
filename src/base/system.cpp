#include "base/system.hpp"

#include "base/atomics.hpp"

#include <gort/detail/wait_list.hpp>

#include <fcntl.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

namespace gort::detail {

[[gnu::noinline]] int* errno_location() noexcept {
    int* (*locate)() = &__errno_location;
    asm volatile("" : "+r"(locate)); // hides that the function is const, from LTO too
    return locate();
}

void enable_heavy_fence() noexcept {
    system_call(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
}

bool heavy_fence() noexcept {
    return system_call(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void backoff::pause() noexcept {
    constexpr unsigned spin_rounds = 24;
    constexpr unsigned yield_rounds = spin_rounds + 8;
    const unsigned round = rounds_++;
    if (round < spin_rounds) {
        for (unsigned i = 0; i < 1U << std::min(round, 4U); ++i) cpu_relax();
    } else if (round < yield_rounds) {
        system_call(SYS_sched_yield);
    } else {
        nap(20 * microsecond);
    }
}

nanos spin_until(nanos deadline) noexcept {
    for (;;) {
        cpu_relax();
        if (const nanos now = real_now(); now >= deadline) return now;
    }
}

void nap(nanos length) noexcept {
    const timespec time = to_timespec(length);
    system_call(SYS_nanosleep, &time, nullptr);
}

void short_lock::lock_contended() noexcept {
    // Two collisions this close together mean that the lock is hardly ever free. Taking turns at it
    // would move its cache line for each operation, so the loser leaves the winner a run of them.
    constexpr nanos saturation_time = 400;
    constexpr nanos winners_run = 4 * microsecond;
    [[gnu::tls_model("initial-exec")]] constinit static thread_local nanos last_collision = 0;

    backoff waiting;
    do {
        if (const nanos now = real_now(); now - last_collision < saturation_time) {
            spin_until(now + winners_run);
        }
        do {
            waiting.pause();
        } while (held_.load(std::memory_order_relaxed) != 0);
        last_collision = real_now();
    } while (!try_lock());
}

std::string_view read_small_file(const char* path, std::span<char> buffer) noexcept {
    const long file = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return {};
    const long length = system_call(SYS_read, file, buffer.data(), buffer.size());
    system_call(SYS_close, file);
    return {buffer.data(), static_cast<std::size_t>(std::max(length, 0L))};
}

int write_all(int descriptor, std::span<const std::byte> bytes) noexcept {
    while (!bytes.empty()) {
        long count = system_call(SYS_write, descriptor, bytes.data(), bytes.size());
        if (count == -EAGAIN) {
            pollfd writable{descriptor, POLLOUT, 0};
            count = std::min(system_call(SYS_ppoll, &writable, 1UL, nullptr, nullptr, 0UL), 0L);
        }
        if (count < 0 && count != -EINTR) return static_cast<int>(-count);
        bytes = bytes.subspan(static_cast<std::size_t>(std::max(count, 0L)));
    }
    return 0;
}

int usable_cores(int thread) noexcept {
    std::array<cpu_set_t, 8> mask{}; // 8,192 cores, the most that Linux supports
    system_call(SYS_sched_getaffinity, thread, sizeof mask, mask.data());
    return std::max(1, CPU_COUNT_S(sizeof mask, mask.data()));
}

} // namespace gort::detail
