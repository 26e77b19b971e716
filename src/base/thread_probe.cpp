#include "base/thread_probe.hpp"

#include "base/report.hpp"
#include "base/system.hpp"

#include <fcntl.h>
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

std::array<char, 64> task_path(int thread, const char* name) noexcept {
    std::array<char, 64> path;
    static_cast<void>(
        std::snprintf(path.data(), path.size(), "/proc/self/task/%d/%s", thread, name));
    return path;
}

} // namespace

std::string_view read_task_file(int thread, const char* name, std::span<char> buffer) noexcept {
    return read_small_file(task_path(thread, name).data(), buffer);
}

void name_thread(pthread_t thread, std::string_view name) noexcept {
    clockid_t clock{};
    if (pthread_getcpuclockid(thread, &clock) != 0) return;
    const int id = ~(clock >> 3); // undoes clock_of()
    const long file =
        system_call(SYS_openat, AT_FDCWD, task_path(id, "comm").data(), O_WRONLY | O_CLOEXEC);
    if (file < 0) return;
    system_call(SYS_write, file, name.data(), name.size());
    system_call(SYS_close, file);
}

char thread_state_letter(int thread) noexcept {
    std::array<char, 64> buffer;
    const std::string_view text = read_task_file(thread, "stat", buffer); // "ID (NAME) STATE ..."
    const std::size_t name_end = text.rfind(')');
    return name_end != std::string_view::npos && name_end + 2 < text.size() ? text[name_end + 2]
                                                                            : '\0';
}

void thread_probe::adopt_this_thread() noexcept {
    id_ = gettid();
    // Otherwise no slice would ever end, and one endless loop would stall the rest.
    timespec used{};
    if (const long outcome = system_call(SYS_clock_gettime, clock_of(id_), &used); outcome < 0) {
        fatal_refusal("clock_gettime on a thread's processor time", static_cast<int>(-outcome));
    }
}

nanos thread_probe::processor_time() const noexcept {
    return read_clock(clock_of(id_));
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
