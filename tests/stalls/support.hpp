// Goroutines that stall, and ways to watch the process's threads.
#pragma once

#include "support/process.hpp"
#include "support/support.hpp"

namespace gort::test {

/// Goroutines in loops that make no call at all, until this is destroyed.
class hogs {
public:
    /// Each calls `prepare` first.
    explicit hogs(int count, const std::function<void()>& prepare = [] {});
    hogs(const hogs&) = delete;
    hogs& operator=(const hogs&) = delete;
    ~hogs() { stop_ = true; }

    /// Waits until every one has advanced since this call began.
    [[nodiscard]] bool all_advance() const;

private:
    std::atomic<bool> stop_{false};
    std::vector<std::atomic<std::uint64_t>> laps_;
    wait_group group_;
};

/// Uses so much of the thread's processor time, without calling gort.
void compute_for(std::chrono::nanoseconds length);

/// How many cores the process uses on average while the calling thread sleeps.
[[nodiscard]] double cores_used_over(std::chrono::nanoseconds length);

[[nodiscard]] std::size_t count_entries(const char* directory);
[[nodiscard]] inline std::size_t thread_count() {
    return count_entries("/proc/self/task");
}

/// Asks the kernel every time, unlike std::this_thread::get_id(), which a compiler may cache.
[[nodiscard]] int thread_id();

} // namespace gort::test
