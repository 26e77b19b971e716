// A plugin that holds gort, and uses it in a static constructor and a static destructor too.
#include <gort/gort.hpp>

#include <atomic>

namespace {

int add_in_a_goroutine(int first, int second) {
    return gort::run([=] {
        gort::sleep_for(std::chrono::microseconds(50));
        return first + second;
    });
}

struct lifetime {
    int base = add_in_a_goroutine(30, 10);
    ~lifetime() {
        add_in_a_goroutine(0, 0);
        gort::shutdown();
    }
} const plugin;

} // namespace

extern "C" int answer() {
    std::atomic<int> started = 0;
    const int count = gort::procs() + 1;
    gort::wait_group spinners;
    for (int i = 0; i < count; ++i) {
        spinners.go([&] {
            for (++started; started < count;) {
            }
        });
    }
    spinners.wait();
    gort::shutdown();
    return add_in_a_goroutine(plugin.base, 2);
}
