#include "stalls/support.hpp"

#include "base/nanos.hpp"

#include <unistd.h>

#include <filesystem>

namespace gort::test {

hogs::hogs(int count, const std::function<void()>& prepare)
    : laps_(static_cast<std::size_t>(count)) {
    for (auto& laps : laps_) {
        group_.go([this, &laps, prepare] {
            prepare();
            for (std::uint64_t lap = 1; !stop_.load(std::memory_order_relaxed); ++lap) {
                laps.store(lap, std::memory_order_relaxed);
            }
        });
    }
}

bool hogs::all_advance() const {
    const std::vector<std::uint64_t> before(laps_.begin(), laps_.end());
    return eventually(
        [&] { return std::ranges::equal(laps_, before, std::greater<std::uint64_t>()); });
}

void compute_for(std::chrono::nanoseconds length) {
    const detail::nanos end = detail::read_clock(CLOCK_THREAD_CPUTIME_ID) + length.count();
    while (detail::read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
    }
}

double cores_used_over(std::chrono::nanoseconds length) {
    const auto start = std::chrono::steady_clock::now();
    const auto used_before = processor_time();
    std::this_thread::sleep_for(length);
    const std::chrono::duration<double> used = processor_time() - used_before;
    return used / (std::chrono::steady_clock::now() - start);
}

std::size_t count_entries(const char* directory) {
    return static_cast<std::size_t>(
        std::ranges::distance(std::filesystem::directory_iterator(directory)));
}

int thread_id() {
    return ::gettid();
}

} // namespace gort::test
