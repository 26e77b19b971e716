// Locks, and the other ways of taking turns.
#include "episodes.hpp"

#include <array>
#include <atomic>
#include <shared_mutex>

namespace soak {
namespace {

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

/// Whoever gives up holds nothing, and keeps nobody out.
count impatient_locks(dice& random) {
    mutex lock;
    shared_mutex table_lock;
    semaphore units(4);
    count under_lock = 0;
    count in_table = 0;
    std::atomic<int> units_out{0};
    const int users = any_size(random, 3);
    const int rounds = any_size(random, 4);
    in_parallel(random, users, [&](int, dice& own) {
        const auto add_slowly = [&](count& total) {
            const count before = total;
            sleep_for(a_moment(own) / 8);
            total = before + 1;
        };
        for (int round = 0; round < rounds; ++round) {
            if (!lock.try_lock_for(a_moment(own))) persist([&] { return lock.lock(briefly(own)); });
            add_slowly(under_lock);
            lock.unlock();

            persist([&] { return table_lock.lock(briefly(own)); });
            add_slowly(in_table);
            table_lock.unlock();

            persist([&] { return table_lock.lock_shared(briefly(own)); });
            const count seen = in_table;
            yield();
            require(in_table == seen);
            table_lock.unlock_shared();

            const int wanted = 1 + roll(own, 4);
            persist([&] { return units.acquire(briefly(own), wanted); });
            require((units_out += wanted) <= 4);
            sleep_for(a_moment(own) / 8);
            units_out -= wanted;
            units.release(wanted);
        }
    });
    require(under_lock == count{users} * rounds && in_table == under_lock && units.try_acquire(4));
    return under_lock;
}

/// Those who give up on an answer neither start it again nor use up another's notification.
count impatient_coordination(dice& random) {
    const auto delay = a_moment(random);
    int computed = 0;
    once_value answer([&] { return sleep_for(delay), ++computed; });
    singleflight<int, int> flights;
    mutex lock;
    condition_variable changed;
    int tokens = 0;
    const int pairs = any_size(random, 4);
    in_parallel(random, 2 * pairs, [&](int index, dice& own) {
        require(persist([&] { return answer(briefly(own)); }) == 1);
        const int key = index % 3;
        const auto slowly = [key, delay] { return sleep_for(delay), key; };
        const auto started = flights.start(key, slowly);
        if (index % 5 == 0) flights.forget(key);
        require(persist([&] { return flights.call(briefly(own), key, slowly); }).value == key);
        require(started.recv().value().value().value == key);

        const gort::lock_guard hold(lock);
        if (index % 2 == 0) {
            ++tokens;
            changed.notify_one();
            return;
        }
        if (index % 4 == 1) changed.wait(lock, [&] { return tokens != 0; });
        persist([&] { return changed.wait(briefly(own), lock, [&] { return tokens != 0; }); });
        --tokens;
    });
    require(computed == 1 && tokens == 0);
    return pairs;
}

const enrolment of_locks{
    {"locks", locks},
    {"coordination", coordination},
    {"impatient locks", impatient_locks},
    {"impatient coordination", impatient_coordination},
};

} // namespace
} // namespace soak
