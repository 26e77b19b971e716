#include "base/thread_probe.hpp"

#include "base/system.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>

#include <array>
#include <charconv>
#include <cstdio>

namespace gort::detail {
namespace {

/// The first version of the kernel's sched_attr, which glibc does not declare before 2.41.
struct scheduling_attributes {
    std::uint32_t size;
    std::uint32_t policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime;
    std::uint64_t deadline;
    std::uint64_t period;
};

} // namespace

std::string_view read_task_file(int thread, const char* name, std::span<char> buffer) noexcept {
    std::array<char, 64> path;
    static_cast<void>(
        std::snprintf(path.data(), path.size(), "/proc/self/task/%d/%s", thread, name));
    return read_small_file(path.data(), buffer);
}

char thread_state_letter(int thread) noexcept {
    std::array<char, 64> buffer;
    const std::string_view text = read_task_file(thread, "stat", buffer); // "ID (NAME) STATE ..."
    const std::size_t name_end = text.rfind(')');
    return name_end != std::string_view::npos && name_end + 2 < text.size() ? text[name_end + 2]
                                                                            : '\0';
}

void thread_probe::adopt_this_thread() noexcept {
    clockid_t own{};
    pthread_getcpuclockid(pthread_self(), &own);
    clock_ = own;
    id_ = gettid();
}

nanos thread_probe::processor_time() const noexcept {
    return read_clock(clock_);
}

thread_state thread_probe::state() const noexcept {
    const char letter = thread_state_letter(id_);
    if (letter == '\0') return thread_state::unknown;
    return letter == 'S' || letter == 'D' ? thread_state::asleep : thread_state::runnable;
}

bool thread_probe::waits_for_lock() const noexcept {
    std::array<char, 64> buffer; // "NUMBER ADDRESS OPERATION VALUE ..."
    const std::string_view text = read_task_file(id_, "syscall", buffer);
    long number = -1;
    std::from_chars(text.begin(), text.end(), number);
    return number == SYS_futex && text.contains(" 0x80 0x2 "); // FUTEX_WAIT_PRIVATE, contended
}

void ask_for_short_slices(bool wanted) noexcept {
    scheduling_attributes own{};
    if (system_call(SYS_sched_getattr, 0, &own, sizeof own, 0) != 0) return;
    if (own.policy != SCHED_OTHER) return;
    own.runtime = wanted ? 100 * microsecond : 0;
    system_call(SYS_sched_setattr, 0, &own, 0);
}

} // namespace gort::detail
