// Channels and select.
#include "episodes.hpp"

#include <array>
#include <atomic>
#include <memory>
#include <thread>

namespace soak {
namespace {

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

count blocks(dice& random) {
    using block = std::array<int, 64>;
    return pass_values<block>(
        random,
        [](int i) {
            block filled;
            filled.fill(i);
            return filled;
        },
        [](const block& i) { return i.front() == i.back() ? i.front() : 0; });
}

/// Whatever a deadline or a timeout interrupts, a value is either received or not sent.
count cancelled_selects(dice& random) {
    const std::array<chan<int>, 2> ways{chan<int>(), chan<int>(roll(random, 4))};
    const cancel_scope scope = briefly(random);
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

/// A call that gives up has had no effect, so each value still arrives once, and in order.
count impatient_messages(dice& random) {
    const chan<std::string> texts(any_size(random, 3) - 1);
    const int total = any_size(random, 8);
    int taken = 0;
    const auto take = [&](const std::string& text) { require(text == letters(++taken)); };
    in_parallel(random, 2, [&](int side, dice& own) {
        for (int size = 1; side == 0 && size <= total; ++size) {
            std::string text(letters(size));
            if (texts.try_send(std::move(text))) continue;
            persist([&] { return texts.send(briefly(own), std::move(text)); });
        }
        while (side == 1 && taken < total) {
            if (const auto text = texts.try_recv()) take(*text);
            select_ordered(on_recv(texts, [&](std::optional<std::string> text) { take(*text); }),
                           otherwise());
            const cancel_scope limit = briefly(own);
            for (const std::string& text : texts.range(limit)) take(text);
        }
    });
    texts.close();
    require_error(texts.try_recv(), errc::closed);
    require_error(texts.try_send("late"), errc::closed);
    require(taken == total);
    return total;
}

count selectors(dice& random) {
    const int feeds = any_size(random, 6);
    const int each = any_size(random, 6);
    count sum = 0;
    selector inputs;
    std::vector<std::size_t> ids;
    wait_group senders;
    for (int index = 0; index < feeds; ++index) {
        const chan<int> feed(roll(random, 3));
        ids.push_back(inputs.add(on_recv(feed, [&, at = ids.size()](std::optional<int> value) {
            sum += value.value_or(0);
            if (!value) require(inputs.remove(ids[at]));
        })));
        senders.go([feed, each] {
            for (int i = 1; i <= each; ++i) feed.send(i);
            feed.close();
        });
    }
    const chan<int> greeting;
    inputs.add(on_send(greeting, 7));
    senders.go([greeting] { require(greeting.recv() == 7); });
    while (!inputs.empty()) persist([&] { return inputs.wait(briefly(random)); });
    require(sum == count{feeds} * each * (each + 1) / 2);
    return count{feeds} * each;
}

const enrolment of_messages{
    {"words", words},
    {"objects", objects},
    {"blocks", blocks},
    {"cancelled selects", cancelled_selects},
    {"impatient messages", impatient_messages},
    {"selectors", selectors},
};

} // namespace
} // namespace soak
