// Variations that the yardstick does not time: the ports of bench/go/wide_rows.go.
#include "workloads.hpp"

#include <array>
#include <functional>
#include <memory>
#include <shared_mutex>
#include <string>
#include <thread>

namespace bench {
namespace {

using namespace std::chrono_literals;
using gort::chan;

template <class Wrap = std::identity, class Unwrap = std::identity>
int64_t carry(int64_t n, int64_t pairs, int capacity, Wrap wrap = {}, Unwrap unwrap = {}) {
    const chan<std::remove_cvref_t<decltype(wrap(n))>> values(capacity);
    return in_parallel(2 * pairs, [&](int64_t id) {
        int64_t sum = 0;
        for (int64_t i = 0; i < n / pairs; ++i) {
            if (id % 2 == 0) {
                values.send(wrap(i));
            } else if (const auto value = values.recv()) {
                sum += unwrap(*value);
            }
        }
        return sum;
    });
}

int64_t strings(int64_t n) {
    return carry(n, 1, 128, [](int64_t i) { return std::to_string(i); }, std::ranges::ssize);
}

int64_t records(int64_t n) {
    struct record {
        std::string name;
        int64_t number;
    };
    return carry(
        n, 1, 128, [](int64_t i) { return record{std::to_string(i), i}; },
        [](const record& one) { return std::ssize(one.name) + one.number; });
}

int64_t blocks(int64_t n) {
    using block = std::array<int64_t, 32>;
    const auto wrap = [](int64_t i) {
        block made{};
        made.back() = i;
        return made;
    };
    return carry(n, 1, 128, wrap, [](const block& one) { return one.back(); });
}

int64_t pointers(int64_t n) {
    return carry(
        n, 1, 128, [](int64_t i) { return std::make_unique<int64_t>(i); },
        [](const auto& one) { return *one; });
}

template <int64_t Pairs, int Capacity>
int64_t words(int64_t n) {
    return carry(n, Pairs, Capacity);
}

template <class Start>
int64_t in_batches(int64_t n, Start start) {
    std::vector<int64_t> slots(1000);
    for (int64_t batch = 0; batch < n / std::ssize(slots); ++batch) {
        gort::wait_group group;
        for (int64_t& slot : slots) start(group, slot);
    }
    return total(slots);
}

int64_t large_capture(int64_t n) {
    return in_batches(n, [](gort::wait_group& group, int64_t& slot) {
        std::array<int64_t, 125> load{};
        load.back() = 1;
        group.go([load, &slot] { slot += load[static_cast<std::size_t>(124 - (slot % 2))] + 1; });
    });
}

[[gnu::noinline]] int64_t descend(std::size_t depth) {
    std::array<volatile int64_t, 128> frame{};
    frame[depth] = 1;
    if (depth == 0) {
        gort::yield();
        return 0;
    }
    const int64_t below = descend(depth - 1);
    return below + frame[depth];
}

int64_t deep_stack(int64_t n) {
    return in_batches(n, [](gort::wait_group& group, int64_t& slot) {
        group.go([&slot] { slot += descend(32); });
    });
}

template <int64_t Width>
int64_t select_sends(int64_t n) {
    const std::vector<chan<int64_t>> ways(Width);
    gort::selector cases;
    const std::function<void(const chan<int64_t>&)> offer = [&](const chan<int64_t>& way) {
        cases.add(gort::on_send(way, int64_t{1}, [&] { offer(way); })); // a case sends once
    };
    for (const auto& way : ways) offer(way);
    return in_parallel(Width + 1, [&](int64_t id) {
        int64_t sum = 0;
        if (id < Width) {
            for (const int64_t value : ways[static_cast<std::size_t>(id)]) sum += value;
            return sum;
        }
        for (int64_t i = 0; i < n; ++i) {
            static_cast<void>(Width > 2 ? cases.wait()
                                        : gort::select(gort::on_send(ways[0], int64_t{1}),
                                                       gort::on_send(ways[1], int64_t{1})));
        }
        for (const auto& way : ways) way.close();
        return sum;
    });
}

int64_t ping_pong_context(int64_t n) {
    const gort::cancel_scope scope = gort::with_cancel({});
    const std::array<chan<int64_t>, 2> ways;
    return in_parallel(2, [&](int64_t id) {
        const auto own = static_cast<std::size_t>(id);
        int64_t sum = 0;
        for (int64_t i = 0; i < 2 * n; ++i) {
            if (i % 2 == id) {
                static_cast<void>(ways[own].send(scope, 1));
            } else {
                sum += ways[1 - own].recv(scope).value_or(0);
            }
        }
        return sum;
    });
}

int64_t ping_pong_thread(int64_t n) {
    const chan<int64_t> there;
    const chan<int64_t> back;
    int64_t token = 0;
    const std::jthread plain([&] {
        for (int64_t i = 0; i < n; ++i) {
            there.send(token);
            token = back.recv().value_or(0);
        }
        there.close();
    });
    for (const int64_t value : there) back.send(value + 1);
    return token;
}

int64_t pending_timers(int64_t n) {
    std::vector<gort::timer> pending;
    pending.reserve(static_cast<std::size_t>(n));
    for (int64_t i = 0; i < n; ++i) {
        pending.push_back(gort::after_func(1h + std::chrono::microseconds(i * 7919 % n), [] {}));
    }
    int64_t stopped = 0;
    for (const gort::timer& one : pending) stopped += one.stop() ? 1 : 0;
    return stopped;
}

int64_t semaphore(int64_t n) {
    gort::semaphore seats(4);
    return in_parallel(8, [&](int64_t) {
        int64_t turns = 0;
        for (; turns < n / 8; ++turns) const gort::semaphore_guard seat(seats);
        return turns;
    });
}

int64_t condition(int64_t n) {
    gort::mutex lock;
    gort::condition_variable changed;
    int64_t turn = 0;
    return in_parallel(2, [&](int64_t id) {
        std::unique_lock hold(lock);
        int64_t turns = 0;
        for (; turns < n / 2; ++turns) {
            changed.wait(hold, [&] { return turn == id; });
            turn = 1 - id;
            changed.notify_one();
        }
        return turns;
    });
}

int64_t task_group(int64_t n) {
    std::array<int64_t, 10> slots{};
    for (int64_t batch = 0; batch < n / std::ssize(slots); ++batch) {
        gort::with_tasks({}, [&](gort::task_group& group) {
            for (int64_t& slot : slots) {
                group.go([&slot](const gort::context& ctx) { slot += ctx.err() ? 0 : 1; });
            }
        });
    }
    return slots[0];
}

int64_t single_flight(int64_t n) {
    gort::singleflight<int64_t, int64_t> flights;
    return in_parallel(100, [&](int64_t) {
        int64_t sum = 0;
        for (int64_t i = 0; i < n / 100; ++i) {
            const auto look_up = [key = i % 10] {
                gort::yield();
                return key;
            };
            sum += flights.call(i % 10, look_up).value;
        }
        return sum;
    });
}

int64_t rw_mutex_writes(int64_t n) {
    gort::shared_mutex lock;
    int64_t writes = 0;
    const int64_t all_reads = in_parallel(8, [&](int64_t) {
        int64_t reads = 0;
        for (int64_t i = 0; i < n / 8; ++i) {
            if (i % 20 == 0) {
                const std::lock_guard writing(lock);
                ++writes;
            } else {
                const std::shared_lock reading(lock);
                ++reads;
            }
        }
        return reads;
    });
    return all_reads + writes;
}

} // namespace

std::span<const workload> wide_workloads() {
    static constexpr auto all = std::to_array<workload>({
        {"strings", 2'000'000, per_op<strings>},
        {"records", 2'000'000, per_op<records>},
        {"blocks", 2'000'000, per_op<blocks>},
        {"pointers", 2'000'000, per_op<pointers>},
        {"capacity-1", 2'000'000, per_op<words<1, 1>>},
        {"capacity-100000", 4'000'000, per_op<words<1, 100'000>>},
        {"crowd-10000", 2'000'000, per_op<words<10'000, 16>>},
        {"capture-1000", 500'000, per_op<large_capture>},
        {"stack-32k", 50'000, per_op<deep_stack>},
        {"select-2", 1'000'000, per_op<select_sends<2>>},
        {"select-16", 200'000, per_op<select_sends<16>>},
        {"select-1000", 4'000, per_op<select_sends<1000>>},
        {"pingpong-context", 500'000, per_op<ping_pong_context>},
        {"pingpong-thread", 20'000, per_op<ping_pong_thread>},
        {"timers-pending", 1'000'000, per_op<pending_timers>},
        {"semaphore", 4'000'000, per_op<semaphore>},
        {"condition", 1'000'000, per_op<condition>},
        {"task-group", 500'000, per_op<task_group>},
        {"singleflight", 1'000'000, per_op<single_flight>},
        {"rwmutex-writes", 4'000'000, per_op<rw_mutex_writes>},
    });
    return all;
}

} // namespace bench
