// The happens-before edges of the locks. Two goroutines touch one variable, and only what
// WAY names lies between them.
// Usage: locks WAY, where WAY is a race that must be reported, or "mended" for every way that must
// be silent.
#include <gort/gort.hpp>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <string_view>

namespace {

using namespace std::chrono_literals;
using step = std::function<void()>;

volatile int contested = 0;

void store() {
    contested = 1;
}
void load() {
    if (contested > 1) std::abort();
}

/// Orders steps in time without the race detector knowing.
class cue {
public:
    void give() { given_.store(true, std::memory_order_relaxed); }
    [[nodiscard]] bool given() const { return given_.load(std::memory_order_relaxed); }
    void await() const {
        while (!given()) gort::sleep_for(500us);
    }

private:
    std::atomic<bool> given_ = false;
};

/// Runs each as a goroutine, `second` once `first` has begun.
void in_turn(const step& first, const step& second) {
    cue begun;
    gort::wait_group group;
    group.go([&] {
        begun.give();
        first();
    });
    group.go([&] {
        begun.await();
        second();
    });
}

/// Each runs a step while it holds something.
using holder = std::function<void(const step&)>;

template <class Guard, class Lock>
holder holding(Lock& lock) {
    return [&lock](const step& action) {
        const Guard hold(lock);
        action();
    };
}

/// Runs twice: with the lock free by the second step, and held long enough for that to wait.
void both_ways(const holder& earlier, void (*first)(), const holder& later, void (*second)()) {
    for (const auto delay : {0ms, 3ms}) {
        const auto slowly = [=] {
            gort::sleep_for(delay);
            first();
        };
        in_turn([&] { earlier(slowly); }, [&] { later(second); });
    }
}

struct locks {
    gort::mutex mutex;
    gort::shared_mutex shared;
    gort::semaphore units{1};
    gort::condition_variable changed;

    holder exclusive = holding<gort::lock_guard<gort::mutex>>(mutex);
    holder writing = holding<gort::lock_guard<gort::shared_mutex>>(shared);
    holder reading = holding<gort::shared_lock_guard<gort::shared_mutex>>(shared);
};

void mended(locks& all) {
    const holder trying = [&](const step& action) {
        while (!all.mutex.try_lock()) gort::sleep_for(100us);
        const gort::lock_guard hold(all.mutex, std::adopt_lock);
        action();
    };
    const holder with_context = [&](const step& action) {
        if (!all.mutex.lock(gort::with_timeout({}, 1h))) std::abort();
        const gort::lock_guard hold(all.mutex, std::adopt_lock);
        action();
    };
    const holder one_unit = holding<gort::semaphore_guard>(all.units);
    both_ways(all.exclusive, store, all.exclusive, store);
    both_ways(all.exclusive, store, trying, store);
    both_ways(all.exclusive, store, with_context, store);
    both_ways(all.writing, store, all.writing, store);
    both_ways(all.writing, store, all.reading, load);
    both_ways(all.reading, load, all.writing, store);
    both_ways(one_unit, store, one_unit, store);

    for (int i = 0; i < 1000; ++i) all.shared.lock_shared(); // counts them per core from here on
    for (int i = 0; i < 1000; ++i) all.shared.unlock_shared();
    both_ways(all.reading, load, all.writing, store);

    bool ready = false;
    in_turn(
        [&] {
            const gort::lock_guard hold(all.mutex);
            all.changed.wait(all.mutex, [&] { return ready; });
            store();
        },
        [&] {
            store();
            all.exclusive([&] { ready = true; });
            all.changed.notify_one();
        });

    for (const auto delay : {0ms, 3ms}) {
        const auto first = std::make_unique<gort::once>();
        const auto initialise = [&] {
            first->call([&] {
                gort::sleep_for(delay);
                store();
            });
            load();
        };
        in_turn(initialise, initialise);
    }

    gort::singleflight<int, int> calls;
    const auto fetch = [] {
        gort::sleep_for(3ms);
        store();
        return 1;
    };
    const auto listen = [&] {
        if (calls.start(0, fetch).recv()->value().value != 1) std::abort();
    };
    in_turn([&] { calls.call(0, fetch); }, [&] { calls.call(0, fetch); });
    in_turn([&] { calls.call(0, fetch); }, listen);
    in_turn(listen, [&] { calls.call(0, fetch); });
}

void two_readers(locks& all) {
    in_turn([&] { all.reading(store); }, [&] { all.reading(store); });
}

void failed_attempts(locks& all) {
    cue held;
    in_turn(
        [&] {
            all.exclusive([&] { all.writing(store); });
            all.mutex.lock();
            all.shared.lock();
            held.give();
        },
        [&] {
            held.await();
            if (all.mutex.try_lock() || all.shared.try_lock() || all.shared.try_lock_shared() ||
                all.mutex.try_lock_for(100us) || all.mutex.lock(gort::with_timeout({}, 100us))) {
                std::abort();
            }
            store();
        });
}

void notification(locks& all) {
    cue woken;
    in_turn(
        [&] {
            all.exclusive([&] { all.changed.wait(all.mutex); });
            woken.give();
            store();
        },
        [&] {
            store();
            for (; !woken.given(); gort::sleep_for(500us)) all.changed.notify_one();
        });
}

void after_once(locks& /*all*/) {
    gort::once first;
    first.call([] {});
    in_turn(
        [&] {
            store();
            first.call([] {});
        },
        [&] {
            first.call([] {});
            store();
        });
}

} // namespace

int main(int argc, char** argv) {
    const std::map<std::string_view, void (*)(locks&)> ways{{"mended", mended},
                                                            {"two_readers", two_readers},
                                                            {"failed_attempts", failed_attempts},
                                                            {"notification", notification},
                                                            {"after_once", after_once}};
    if (argc != 2 || !ways.contains(argv[1])) return 2;
    gort::run([&] { ways.at(argv[1])(*std::make_unique<locks>()); });
}
