// Channels and selects that many parties use at once.
#include "support/elements.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

/// Counts how often each number was received.
class tally {
public:
    explicit tally(int numbers) : counts_(static_cast<std::size_t>(numbers)) {}
    void note(int number) { ++counts_.at(static_cast<std::size_t>(number)); }
    [[nodiscard]] bool has_each_once() const {
        return std::ranges::all_of(counts_, [](const auto& count) { return count == 1; });
    }

private:
    std::vector<std::atomic<int>> counts_;
};

constexpr int senders = 3;
constexpr int each = 400;

template <class T>
void many_to_many(int capacity) {
    const chan<T> values(capacity);
    tally received(senders * each);
    crew sending;
    crew receiving;
    for (int sender = 0; sender < senders; ++sender) {
        sending.start([&, sender] {
            for (int i = 0; i < each; ++i) values.send(T((sender * each) + i));
        });
        receiving.start([&] {
            std::array<int, senders> latest{-1, -1, -1};
            for (const T& value : values) {
                const int number = value.number();
                received.note(number);
                int& previous = latest.at(static_cast<std::size_t>(number / each));
                EXPECT_LT(std::exchange(previous, number), number);
            }
        });
    }
    sending.join();
    values.close();
    receiving.join();
    EXPECT_TRUE(received.has_each_once()) << "capacity " << capacity;
}

TEST_FROM_ALL(Contention, ValuesArriveOnceAndInEachSendersOrder) {
    for (const int capacity : {0, 1, 16}) {
        many_to_many<word>(capacity);
        many_to_many<bulky>(capacity);
        many_to_many<boxed>(capacity);
    }
}

template <class T>
void select_against_select(int capacity) {
    const std::array<chan<T>, 3> channels{chan<T>(), chan<T>(capacity), chan<T>()};
    tally received(senders * each);
    crew parties;
    for (int party = 0; party < senders; ++party) {
        const auto nth = [&channels, party](int n) -> const chan<T>& {
            return channels.at(static_cast<std::size_t>(party + n) % channels.size());
        };
        parties.start([nth, party] {
            for (int i = 0; i < each; ++i) {
                const int number = (party * each) + i;
                select(on_send(nth(0), T(number)), on_send(nth(1), T(number)),
                       on_send(nth(2), T(number)));
            }
        });
        parties.start([nth, &received] {
            for (int i = 0; i < each; ++i) {
                std::optional<T> slot;
                select(on_recv(nth(2), slot), on_recv(nth(1), slot), on_recv(nth(0), slot));
                received.note(number_in(slot));
            }
        });
    }
    parties.join();
    EXPECT_TRUE(received.has_each_once()) << "capacity " << capacity;
}

TEST_FROM_ALL(Contention, SelectsInDifferentOrdersTransferEachValueOnce) {
    for (const int capacity : {0, 2}) {
        select_against_select<word>(capacity);
        select_against_select<boxed>(capacity);
    }
}

TEST_FROM_ALL(Contention, OtherwiseNeedsAnInstantWithNothingReady) {
    // The mover fills one channel before it drains the other, so that one is ready at every
    // instant. A select that tests them in turn can see each just while it is empty.
    struct pair {
        chan<int> first{1};
        chan<int> second{1};
    };
    const std::vector<pair> pairs(5000);
    for (const pair& one : pairs) one.first.send(0);
    std::atomic<const pair*> current = pairs.data();
    crew mover;
    mover.start([&] {
        const pair* previous = nullptr;
        for (const pair* one = current; one != nullptr; one = current) {
            if (one == std::exchange(previous, one)) continue;
            one->second.send(0);
            static_cast<void>(one->first.try_recv());
        }
    });
    for (const pair& one : pairs) {
        current = &one;
        const auto delay = std::chrono::nanoseconds((&one - pairs.data()) % 400);
        for (const auto until = clock::now() + delay; clock::now() < until;) {
        }
        EXPECT_NE(select(on_recv(one.first), on_recv(one.second), otherwise()), 2U);
    }
    current = nullptr;
}

template <class T>
void race_timeouts_against_transfers() {
    const chan<T> values;
    std::vector<int> sent;
    std::vector<int> received;
    // Both sides pause for about as long as the other waits, so that many arrivals are close calls.
    const auto pause = [](int n) { return std::chrono::microseconds(n % 60); };
    crew sender;
    sender.start([&] {
        const close_guard closing(values);
        for (int i = 0; i < 200; ++i) {
            T value(i);
            if (select(on_send(values, std::move(value)), on_timeout(pause(i * 7))) == 0) {
                sent.push_back(i);
                sleep_for(pause(i * 11));
            } else {
                EXPECT_EQ(value.number(), i);
            }
        }
    });
    for (int i = 0;; ++i) {
        std::optional<T> slot;
        if (select(on_recv(values, slot), on_timeout(pause(i * 13))) == 1) {
            EXPECT_FALSE(slot);
            continue;
        }
        if (!slot) break;
        received.push_back(slot->number());
        sleep_for(pause(i * 17));
    }
    sender.join();
    EXPECT_EQ(sent, received);
}

TEST_FROM_ALL(Contention, BothSidesAgreeWhenATimeoutRacesATransfer) {
    race_timeouts_against_transfers<word>();
    race_timeouts_against_transfers<boxed>();
}

/// Sends `number` and receives one, in the forms that `number` picks. There is room.
template <class T>
int send_and_receive(const chan<T>& values, int number) {
    switch (number % 3) {
    case 0:
        values.send(T(number));
        break;
    case 1:
        EXPECT_TRUE(values.send(context(), T(number)));
        break;
    default:
        select(on_send(values, T(number)));
    }
    std::optional<T> got;
    if (number % 4 == 0) return number_in(values.recv(context()));
    if (number % 4 != 1) return number_in(values.recv());
    select(on_recv(values, got));
    return number_in(got);
}

// Long runs bias the channel's lock to one processor, and each intruder has to end that.
template <class T>
void intrude_into_a_long_run() {
    constexpr int enough_to_bias = 30'000;
    const chan<T> values(8);
    std::atomic<bool> stop = false;
    const chan<unit> biased(1);
    std::int64_t runners_balance = 0;
    wait_group runner;
    runner.go([&] {
        for (int number = 0; !stop; ++number) {
            runners_balance += number - send_and_receive(values, number);
            if (number == enough_to_bias) biased.send({});
        }
    });
    biased.recv();
    std::int64_t intruders_balance = 0;
    for (int round = 0; round < 20; ++round) {
        sleep_for(1ms);
        intruders_balance += round - send_and_receive(values, round);
    }
    stop = true;
    runner.wait();
    EXPECT_EQ(runners_balance + intruders_balance, 0);
    EXPECT_EQ(values.size(), 0U);
}

TEST_FROM_ALL(Contention, IntrudersIntoALongRunLoseAndInventNothing) {
    intrude_into_a_long_run<word>();
    intrude_into_a_long_run<bulky>();
    intrude_into_a_long_run<boxed>();
    intrude_into_a_long_run<plainly_boxed>();
}

TEST_FROM_ALL(Contention, CapacityOneIsALock) {
    const chan<unit> lock(1);
    int count = 0;
    crew parties;
    for (int i = 0; i < 4; ++i) {
        parties.start([&] {
            for (int n = 0; n < 500; ++n) {
                lock.send({});
                const int seen = count;
                if (n % 50 == 0) yield();
                count = seen + 1;
                lock.recv();
            }
        });
    }
    parties.join();
    EXPECT_EQ(count, 2000);
}

} // namespace
} // namespace gort::test
