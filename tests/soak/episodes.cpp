#include "episodes.hpp"

#include <gort/gort.hpp>
#include <gort/net.hpp>

#include <array>
#include <atomic>
#include <memory>
#include <shared_mutex>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace soak {
namespace {

using namespace gort;
using namespace std::chrono_literals;
using count = std::int64_t;

int roll(dice& random, int sides) {
    return static_cast<int>(random() % static_cast<unsigned>(sides));
}

/// Over several orders of magnitude, since long runs reach the biased paths and short ones the
/// ends.
int any_size(dice& random, int largest_log2) {
    return 1 + roll(random, 1 << roll(random, largest_log2 + 1));
}

std::chrono::microseconds a_moment(dice& random) {
    return std::chrono::microseconds(any_size(random, 11));
}

template <class T>
count pass_values(dice& random, T (*wrap)(int), int (*unwrap)(const T&)) {
    const chan<T> values(any_size(random, 10) - 1);
    const int senders = any_size(random, 4);
    const int each = 1 + (any_size(random, 15) / senders);
    std::atomic<count> sum{0};
    const auto receive = [&] {
        count own = 0;
        for (const T& value : values) own += unwrap(value);
        sum += own;
    };
    {
        const std::jthread plain = roll(random, 8) == 0 ? std::jthread(receive) : std::jthread();
        wait_group receivers;
        for (int left = any_size(random, 4); left != 0; --left) receivers.go(receive);
        const close_guard closing(values);
        wait_group sending;
        for (int sender = 0; sender < senders; ++sender) {
            sending.go([&] {
                for (int i = 1; i <= each; ++i) values.send(wrap(i));
            });
        }
    }
    require(sum == count{senders} * each * (each + 1) / 2);
    return count{senders} * each;
}

count words(dice& random) {
    return pass_values<int>(random, [](int i) { return i; }, [](const int& i) { return i; });
}

count objects(dice& random) {
    using box = std::unique_ptr<int>;
    return pass_values<box>(
        random, [](int i) { return std::make_unique<int>(i); }, [](const box& i) { return *i; });
}

/// Whatever a deadline or a timeout interrupts, a value is either received or not sent.
count cancelled_selects(dice& random) {
    const std::array<chan<int>, 2> ways{chan<int>(), chan<int>(roll(random, 4))};
    const cancel_scope scope = with_timeout(context(), a_moment(random));
    std::atomic<count> sent{0};
    std::atomic<count> received{0};
    {
        wait_group group;
        for (int pairs = any_size(random, 3); pairs != 0; --pairs) {
            group.go([&] {
                while (select(on_done(scope), on_send(ways[0], 1), on_send(ways[1], 1)) != 0)
                    ++sent;
            });
            group.go([&] {
                for (std::optional<int> value; !scope.err();) {
                    if (select(on_recv(ways[0], value), on_timeout(20us)) == 0) ++received;
                    if (ways[1].recv(scope)) ++received;
                }
            });
        }
    }
    require(sent == received + static_cast<count>(ways[1].size()));
    return sent;
}

count locks(dice& random) {
    shared_mutex table_lock;
    std::array<count, 2> twins{};
    mutex lock;
    count plain = 0;
    semaphore seats(2);
    std::atomic<int> seated{0};
    const int users = any_size(random, 3);
    const int rounds = any_size(random, 15);
    const int period = 64 * any_size(random, 9);
    const auto write = [&] {
        const semaphore_guard seat(seats);
        require(++seated <= 2);
        const std::scoped_lock both(table_lock, lock);
        ++twins[0];
        yield();
        ++twins[1];
        ++plain;
        --seated;
    };
    {
        wait_group group;
        for (int user = 0; user < users; ++user) {
            group.go([&] {
                for (int round = 1; round <= rounds; ++round) {
                    if (round % period == 0) write();
                    const std::shared_lock reading(table_lock);
                    require(twins[0] == twins[1]);
                }
            });
        }
    }
    require(plain == count{users} * (rounds / period) && twins[1] == plain);
    return count{users} * rounds;
}

count coordination(dice& random) {
    mutex lock;
    condition_variable changed;
    int turn = 0;
    once first;
    int firsts = 0;
    singleflight<int, int> flights;
    const int members = any_size(random, 5);
    {
        wait_group group;
        for (int own = 0; own < members; ++own) {
            group.go([&, own] {
                first.call([&] { yield(), ++firsts; });
                const int key = own % 3;
                require(flights.call(key, [key] { return yield(), key; }).value == key);
                std::unique_lock hold(lock);
                changed.wait(hold, [&] { return turn == own; });
                ++turn;
                changed.notify_all();
            });
        }
    }
    require(turn == members && firsts == 1);
    return members;
}

count tree(int leaves) {
    if (leaves == 1) return 1;
    return with_tasks(context(), [&](task_group& group) {
        task<count> left = group.spawn([=] { return tree(leaves / 2); });
        return tree(leaves - (leaves / 2)) + left.get();
    });
}

count tasks(dice& random) {
    const int leaves = any_size(random, 7);
    require(tree(leaves) == leaves);
    std::atomic<int> cancelled{0};
    try {
        with_tasks(context(), [&](task_group& group) {
            for (int i = 0; i < 5; ++i) {
                group.go([&](const context& ctx) { cancelled += sleep_for(ctx, 1h) ? 100 : 1; });
            }
            group.go([] { throw std::range_error("planned"); });
        });
        require(false);
    } catch (const std::range_error&) {
        require(cancelled <= 5);
    }
    return leaves;
}

count timers(dice& random) {
    const int made = any_size(random, 7);
    const chan<unit> fired(made);
    std::vector<timer> pending;
    pending.reserve(static_cast<std::size_t>(made));
    for (int i = 0; i < made; ++i) {
        pending.push_back(after_func(a_moment(random), [fired] { fired.send({}); }));
    }
    const auto pause = a_moment(random);
    const auto before = clock::now();
    require(after(pause).recv() && clock::now() - before >= pause);
    for (const timer& one : pending) require(one.stop() || fired.recv());
    require(fired.size() == 0);
    return made;
}

count sockets(dice& random) {
    const net::listener door = net::listen(net::tcp, "127.0.0.1:0").value();
    const std::string sent(static_cast<std::size_t>(any_size(random, 20)), 'x');
    wait_group group;
    group.go([&] {
        const net::connection served = door.accept().value();
        std::vector<std::byte> room(4096);
        while (const auto size = served.read(room)) require(!!served.write({room.data(), *size}));
    });
    const net::connection line = net::dial(net::tcp, door.local_address().to_string()).value();
    std::string back(sent.size(), '\0');
    require(!line.read(with_timeout(context(), a_moment(random)), back));
    group.go([&] { require(line.write(sent) && line.close_write()); });
    require(line.read_exactly(back) && back == sent);
    group.wait();
    return std::ssize(sent);
}

count stalls(dice& random) {
    local<int> own;
    *own = roll(random, 1000);
    const int expected = *own;
    const timespec nap{0, a_moment(random).count() * 1000};
    require(nanosleep(&nap, nullptr) == 0 &&
            blocking([&] { return nanosleep(&nap, nullptr); }) == 0);
    if (roll(random, 16) == 0) {
        for (const auto end = clock::now() + 25ms; clock::now() < end;)
            std::string(999, 'x').clear();
    }
    const pin_thread pin;
    const int thread = gettid();
    sleep_for(a_moment(random));
    require(gettid() == thread && *own == expected);
    return 1;
}

count simulations(dice& random) {
    static mutex
        sole; // a simulator is kept for each that have run at once, which would look like a leak
    const std::lock_guard hold(sole);
    count ticks = 0;
    simulate({.seed = random()}, [&] {
        const ticker clock_face(1min);
        for (const auto end = clock::now() + 1h; clock::now() < end; ++ticks) {
            require(clock_face.channel().recv().has_value());
        }
    });
    require(ticks == 60);
    return ticks;
}

count observers(dice& random) {
    static mutex sole;
    const std::unique_lock hold(sole, std::try_to_lock);
    if (!hold) return 0;
    require(read_metrics().goroutines() != 0);
    if (roll(random, 32) != 0) return 1;
    const profiler blocked(profile_kind::blocked_time);
    const flight_recorder recent({.max_bytes = 1 << 20});
    const goroutine_hooks hooks(
        {.on_exit = [](const goroutine_info& one) { require(one.id != 0); }});
    const count passed = words(random);
    require(recent.snapshot("/dev/null").bytes != 0);
    if (roll(random, 8) == 0) {
        std::ostringstream dump;
        dump_goroutines(dump);
        require(dump.str().contains("goroutine"));
    }
    return passed;
}

} // namespace

std::span<const episode> episodes() {
    static constexpr auto all = std::to_array<episode>({
        {"words", words},
        {"objects", objects},
        {"cancelled selects", cancelled_selects},
        {"locks", locks},
        {"coordination", coordination},
        {"tasks", tasks},
        {"timers", timers},
        {"sockets", sockets},
        {"stalls", stalls},
        {"simulations", simulations},
        {"observers", observers},
    });
    return all;
}

} // namespace soak
