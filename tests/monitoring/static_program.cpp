// In a static program the unwinder takes a lock, which a throw holds when a signal may come. This
// hangs if a profile's or a dump's handler then waits for that lock.
#include <gort/profile.hpp>
#include <gort/wait_group.hpp>

#include <atomic>

int main() {
    gort::profiler computing(gort::profile_kind::processor_time, 10'000);
    std::atomic<bool> done{false};
    std::atomic<long> caught{0};
    gort::wait_group all;
    for (int i = 0; i < 3; ++i) {
        all.go([&] {
            while (!done) {
                try {
                    throw 0;
                } catch (int) {
                    ++caught;
                }
            }
        });
    }
    for (int dumps = 0; dumps < 30 || caught < 100'000; ++dumps) {
        static_cast<void>(gort::profile_goroutines());
    }
    done = true;
    all.wait();
    return computing.stop().samples.empty() ? 1 : 0;
}
