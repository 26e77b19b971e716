#include "simulation/classic_bugs.hpp"

#include <gort/gort.hpp>

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <stdexcept>

namespace gort::test {
namespace {

using namespace std::chrono_literals;

void require(bool condition) {
    if (!condition) throw std::logic_error("an invariant is broken");
}

/// Runs each in a goroutine, and waits for all.
template <class... Parts>
void together(Parts... parts) {
    wait_group group;
    (group.go(parts), ...);
}

/// A value whose every access is locked, so that only the logic around it can be wrong.
class locked_int {
public:
    int get() { return add(0); }
    int add(int amount) {
        const lock_guard hold(lock_);
        return value_ += amount;
    }
    void set(int value) {
        const lock_guard hold(lock_);
        value_ = value;
    }

private:
    mutex lock_;
    int value_ = 0;
};

void lock_both(mutex& first, mutex& second) {
    const lock_guard outer(first);
    const lock_guard inner(second);
}

void lock_order_inversion(bool mended) {
    mutex a;
    mutex b;
    together([&] { lock_both(a, b); }, [&] { mended ? lock_both(a, b) : lock_both(b, a); });
}

void dining_philosophers(bool mended) {
    std::array<mutex, 4> forks;
    semaphore seats(mended ? 3 : 4);
    wait_group table;
    for (std::size_t place = 0; place < forks.size(); ++place) {
        table.go([&, place] {
            seats.acquire(1);
            lock_both(forks[place], forks[(place + 1) % forks.size()]);
            seats.release(1);
        });
    }
}

void read_lock_twice(bool mended) {
    shared_mutex lock;
    together([&] { const std::lock_guard writing(lock); },
             [&] {
                 std::shared_lock outer(lock);
                 if (mended) outer.unlock();
                 const std::shared_lock inner(lock);
             });
}

void sender_leaked_by_timeout(bool mended) {
    const chan<int> reply(mended ? 1 : 0);
    go([reply] {
        sleep_for(1ms);
        reply.send(1);
    });
    select(on_recv(reply), on_timeout(1ms));
    sleep_for(1ms);
}

void send_racing_close(bool mended) {
    const chan<int> values(2);
    wait_group senders;
    senders.go([&] { values.send(1); });
    senders.go([&] { values.send(2); });
    values.recv();
    if (mended) senders.wait();
    values.close();
}

void double_close(bool mended) {
    const chan<unit> stop;
    const auto request_stop = [&] {
        if (mended) {
            stop.try_close();
        } else if (select(on_recv(stop), otherwise()) == 1) {
            stop.close();
        }
    };
    together(request_stop, request_stop);
}

void lost_signal(bool mended) {
    mutex lock;
    condition_variable changed;
    locked_int ready;
    together(
        [&] {
            const lock_guard hold(lock);
            while (ready.get() == 0) changed.wait(lock);
        },
        [&] {
            std::unique_lock hold(lock, std::defer_lock);
            if (mended) hold.lock();
            ready.set(1);
            changed.notify_one();
        });
}

void wait_without_a_loop(bool mended) {
    mutex lock;
    condition_variable stocked;
    int items = 0;
    const auto consume = [&] {
        const lock_guard hold(lock);
        if (items == 0) stocked.wait(lock);
        while (mended && items == 0) stocked.wait(lock);
        require(items-- > 0);
    };
    const auto produce = [&] {
        const lock_guard hold(lock);
        ++items;
        stocked.notify_one();
    };
    together(consume, consume, produce, produce);
}

void notify_one_for_two(bool mended) {
    mutex lock;
    condition_variable opened;
    bool open = false;
    const auto pass = [&] {
        const lock_guard hold(lock);
        while (!open) opened.wait(lock);
    };
    together(pass, pass, [&] {
        const lock_guard hold(lock);
        open = true;
        mended ? opened.notify_all() : opened.notify_one();
    });
}

void wait_group_added_to_late(bool mended) {
    locked_int finished;
    wait_group work;
    wait_group goroutines;
    if (mended) work.add(1);
    goroutines.go([&] {
        if (!mended) work.add(1);
        finished.set(1);
        work.done();
    });
    yield();
    work.wait();
    require(finished.get() == 1);
}

void lost_update(bool mended) {
    locked_int total;
    const auto increment = [&] { mended ? void(total.add(1)) : total.set(total.get() + 1); };
    together(increment, increment);
    require(total.get() == 2);
}

void initialised_twice(bool mended) {
    locked_int made;
    once first;
    const auto use = [&] {
        if (mended) {
            first.call([&] { made.add(1); });
        } else if (made.get() == 0) {
            made.add(1);
        }
    };
    together(use, use);
    require(made.get() == 1);
}

void published_before_ready(bool mended) {
    locked_int payload;
    const chan<unit> ready;
    together(
        [&] {
            if (mended) payload.set(7);
            ready.close();
            payload.set(7);
        },
        [&] {
            ready.recv();
            require(payload.get() == 7);
        });
}

void torn_transfer(bool mended) {
    locked_int from;
    locked_int to;
    mutex whole;
    together(
        [&] {
            const lock_guard hold(whole);
            from.add(-5);
            to.add(5);
        },
        [&] {
            std::unique_lock hold(whole, std::defer_lock);
            if (mended) hold.lock();
            const int first = from.get();
            require(first + to.get() == 0);
        });
}

void send_under_a_lock(bool mended) {
    mutex lock;
    const chan<int> events;
    together(
        [&] {
            std::unique_lock hold(lock);
            if (mended) hold.unlock();
            events.send(1);
        },
        [&] {
            {
                const lock_guard hold(lock);
            }
            events.recv();
        });
}

void wake_up_dropped_by_try_send(bool mended) {
    const chan<unit> wake(mended ? 1 : 0);
    locked_int pending;
    together(
        [&] {
            while (pending.get() == 0) wake.recv();
        },
        [&] {
            pending.set(1);
            static_cast<void>(wake.try_send({}));
        });
}

void result_lost_to_done(bool mended) {
    const chan<int> results(1);
    const chan<unit> done;
    go([=] {
        results.send(1);
        done.close();
    });
    require((mended ? select_ordered(on_recv(results), on_recv(done))
                    : select(on_recv(results), on_recv(done))) == 0);
}

void size_then_receive(bool mended) {
    const chan<int> queue(2);
    queue.send(1);
    const auto drain = [&] {
        if (mended) {
            static_cast<void>(queue.try_recv());
        } else if (queue.size() != 0) {
            queue.recv();
        }
    };
    together(drain, drain);
}

void producer_ignores_cancellation(bool mended) {
    const cancel_scope scope = with_cancel({});
    const chan<int> values;
    go([values, mended, stop = context(scope)] {
        while (!stop.err()) mended ? void(values.send(stop, 1)) : values.send(1);
    });
    values.recv();
}

void units_taken_in_instalments(bool mended) {
    semaphore units(2);
    const auto use_two = [&] {
        units.acquire(mended ? 2 : 1);
        if (!mended) units.acquire(1);
        units.release(2);
    };
    together(use_two, use_two);
}

void callback_outruns_stop(bool mended) {
    locked_int resource_closed;
    const chan<unit> finished;
    auto watchdog = after_func(1ms, [&] {
        require(resource_closed.get() == 0);
        finished.close();
    });
    sleep_for(1ms);
    const bool stopped = watchdog.stop();
    if (mended && !stopped) finished.recv();
    resource_closed.set(1);
    if (!stopped) finished.recv();
}

void stale_cache_fill(bool mended) {
    locked_int database;
    locked_int cache;
    mutex filling;
    database.set(1);
    const auto exclusively = [&](const auto& action) {
        std::unique_lock hold(filling, std::defer_lock);
        if (mended) hold.lock();
        action();
    };
    together([&] { exclusively([&] { cache.set(database.get()); }); },
             [&] {
                 database.set(2);
                 exclusively([&] { cache.set(0); });
             });
    require(cache.get() != 1);
}

using enum failure_kind;

constexpr auto all = std::to_array<classic_bug>({
    {"lock-order inversion", deadlock, lock_order_inversion},
    {"four dining philosophers", deadlock, dining_philosophers},
    {"read lock taken twice around a writer", deadlock, read_lock_twice},
    {"sender leaked by a timeout", leak, sender_leaked_by_timeout},
    {"send racing close", exception, send_racing_close},
    {"check, then close twice", exception, double_close},
    {"lost signal", deadlock, lost_signal},
    {"condition wait without a loop", exception, wait_without_a_loop},
    {"notify_one for two waiters", deadlock, notify_one_for_two},
    {"wait group added to late", exception, wait_group_added_to_late},
    {"lost update", exception, lost_update},
    {"initialised twice", exception, initialised_twice},
    {"published before it is ready", exception, published_before_ready},
    {"transfer seen half done", exception, torn_transfer},
    {"send under a lock that the receiver needs", deadlock, send_under_a_lock},
    {"wake-up dropped by try_send", deadlock, wake_up_dropped_by_try_send},
    {"last result lost to done in a select", exception, result_lost_to_done},
    {"size, then receive", deadlock, size_then_receive},
    {"producer that ignores cancellation", leak, producer_ignores_cancellation},
    {"semaphore taken in instalments", deadlock, units_taken_in_instalments},
    {"timer callback that outruns stop", exception, callback_outruns_stop},
    {"stale fill of a cache", exception, stale_cache_fill},
});

} // namespace

std::span<const classic_bug> classic_bugs() {
    return all;
}

} // namespace gort::test
