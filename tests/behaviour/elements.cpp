// Awkward element types: their size and alignment, and moves and destructors that throw or wait.
#include "support/elements.hpp"
#include "support/support.hpp"

#include <utility>

namespace gort::test {
namespace {

class alignas(256) over_aligned {
public:
    explicit over_aligned(int number) : number_(number) { check(); }
    over_aligned(over_aligned&& other) noexcept : number_(other.number_) { check(); }
    ~over_aligned() { check(); }
    [[nodiscard]] int number() const { return number_; }

private:
    void check() const {
        const void* volatile address = this; // or the compiler assumes the answer
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(address) % alignof(over_aligned), 0U);
    }
    int number_;
};

class alignas(64) large {
public:
    explicit large(int number) { numbers_.fill(number); }
    [[nodiscard]] int number() const { return numbers_.back(); }

private:
    std::array<int, 2048> numbers_{};
};

template <class T>
void pass_everywhere() {
    for (const int capacity : {0, 3}) {
        const chan<T> values(capacity);
        go(
            [values](T argument) {
                values.send(std::move(argument));
                select(on_send(values, T(2)));
            },
            T(1));
        EXPECT_EQ(select(on_recv(values, [](std::optional<T> got) { return number_in(got); })), 1);
        EXPECT_EQ(number_in(values.recv()), 2);
    }
}

TEST_FROM_ALL(Elements, AwkwardTypesPassThroughGoChannelsAndSelect) {
    pass_everywhere<boxed>();
    pass_everywhere<over_aligned>();
    pass_everywhere<large>();
}

TEST(Elements, SmallTrivialTypesKeepTheirNeighboursIntact) {
    using triple = std::array<char, 3>;
    const chan<triple> values(3);
    for (char i = 0; i < 10; i += 2) {
        values.send({i, 'a', 'b'});
        values.send({'c', 'd', i});
        EXPECT_EQ(values.recv(), (triple{i, 'a', 'b'}));
        EXPECT_EQ(values.try_recv(), (triple{'c', 'd', i}));
    }
}

TEST(Elements, TypeMayHoldAChannelOfItself) {
    struct node {
        chan<node> next{nullptr};
    };
    const chan<node> nodes(1);
    nodes.send({nodes});
    EXPECT_TRUE(nodes.recv().value_or(node{}).next == nodes);
}

/// Has no move, so that a slot's leftovers would show in the count.
struct sticky {
    explicit sticky(std::shared_ptr<int> given) : held(std::move(given)) {}
    sticky(const sticky&) = default;
    std::shared_ptr<int> held;
};

TEST_FROM_ALL(Elements, SlotLetsGoWhenReceivedOrWhenTheChannelDies) {
    const auto resource = std::make_shared<int>();
    {
        const chan<sticky> values(4);
        for (int i = 0; i < 3; ++i) values.send(sticky(resource));
        EXPECT_EQ(resource.use_count(), 4);
        values.recv();
        EXPECT_EQ(resource.use_count(), 3);
    }
    EXPECT_EQ(resource.use_count(), 1);
}

using hook = std::function<void()>;

/// Runs the test's code when it is moved or copied, and when it is destroyed.
class hooked {
public:
    explicit hooked(int number, const hook* on_move = nullptr, const hook* on_destroy = nullptr)
        : number_(number), on_move_(on_move), on_destroy_(on_destroy) {}
    hooked(const hooked& other)
        : number_(other.number_), on_move_(other.on_move_), on_destroy_(other.on_destroy_) {
        if (on_move_ != nullptr) (*on_move_)();
    }
    hooked(hooked&& other) : hooked(std::as_const(other)) { other.number_ = damaged; }
    ~hooked() {
        if (on_destroy_ != nullptr) (*on_destroy_)();
    }
    [[nodiscard]] int number() const { return number_; }

private:
    int number_;
    const hook* on_move_;
    const hook* on_destroy_;
};

void refuse() {
    throw std::runtime_error("refused");
}

void expect_refusal(const hook& action) {
    EXPECT_EQ(message_of<std::runtime_error>(action), "refused");
}

void expect_refused_send(const chan<hooked>& values) {
    const hook refusing = refuse;
    hooked value(1, &refusing);
    expect_refusal([&] { values.send(std::move(value)); });
    EXPECT_EQ(value.number(), 1);
}

TEST_FROM_ALL(Elements, ThrowOnTheWayIntoTheBufferLeavesItUsable) {
    const chan<hooked> values(1);
    const hook refusing = refuse;
    const hooked original(1, &refusing);
    expect_refused_send(values);
    expect_refusal([&] { values.send(original); });
    expect_refusal([&] { static_cast<void>(values.try_send(hooked(1, &refusing))); });
    expect_refusal([&] { select(on_send(values, hooked(1, &refusing)), otherwise()); });
    EXPECT_EQ(values.size(), 0U);
    values.send(hooked(2));
    EXPECT_EQ(number_in(values.recv()), 2);
}

TEST_FROM_ALL(Elements, ThrowOnTheWayOutReachesTheReceiverAndKeepsTheValue) {
    const chan<hooked> values(2);
    hook on_move = [] {};
    values.send(hooked(1, &on_move));
    values.send(hooked(2));
    on_move = refuse;
    expect_refusal([&] { values.recv(); });
    expect_refusal([&] { static_cast<void>(values.try_recv()); });
    expect_refusal([&] { select(on_recv(values), otherwise()); });
    EXPECT_EQ(values.size(), 2U);
    on_move = [] {};
    EXPECT_EQ(number_in(values.recv()), 1);
    EXPECT_EQ(number_in(values.recv()), 2);
}

TEST_FROM_ALL(Elements, ParkedReceiverOutlivesASendThatThrows) {
    const chan<hooked> values;
    const chan<int> never;
    crew receivers;
    receivers.park([&] { EXPECT_EQ(number_in(values.recv()), 2); });
    expect_refused_send(values);
    values.send(hooked(2));

    receivers.park([&] {
        std::optional<hooked> slot;
        EXPECT_EQ(select(on_recv(never), on_recv(values, slot)), 1U);
        EXPECT_EQ(number_in(slot), 3);
    });
    expect_refused_send(values);
    values.send(hooked(3));
}

TEST_FROM_ALL(Elements, ThrowFromParkedSendersValueReachesThatSender) {
    for (const int capacity : {0, 1}) {
        const chan<hooked> values(capacity);
        const hook refusing = refuse;
        if (capacity == 1) values.send(hooked(0));
        crew parked;
        parked.park([&] { expect_refused_send(values); });
        parked.park([&] {
            expect_refusal([&] { select(on_send(values, hooked(1, &refusing)), on_timeout(1h)); });
        });
        parked.park([&] { values.send(hooked(2)); });
        if (capacity == 1) {
            EXPECT_EQ(number_in(values.recv()), 0);
        }
        EXPECT_EQ(number_in(values.recv()), 2);
    }
}

TEST_FROM_ALL(Elements, DestructorMayUseTheSameChannel) {
    const chan<hooked> values(2);
    std::atomic<bool> armed = false;
    const hook resend = [&] {
        if (armed.exchange(false)) values.send(hooked(2));
    };
    values.send(hooked(1, nullptr, &resend));
    armed = true;
    EXPECT_EQ(number_in(values.recv()), 1);
    EXPECT_EQ(number_in(values.try_recv()), 2);
}

TEST_FROM_ALL(Elements, MovesAndDestructorsMayPark) {
    const hook nap = [] { sleep_for(1us); };
    for (const int capacity : {0, 2}) {
        const chan<hooked> values(capacity);
        std::atomic<int> sum = 0;
        crew parties;
        for (int i = 0; i < 3; ++i) {
            parties.start([&] {
                for (int n = 1; n <= 10; ++n) values.send(hooked(n, &nap, &nap));
            });
            parties.start([&] {
                for (int n = 1; n <= 10; ++n) sum += number_in(values.recv());
            });
        }
        parties.join();
        EXPECT_EQ(sum, 3 * 55);
    }
}

/// Calls `action` while the move of a value into the channel's buffer is parked.
void during_a_slow_move(const std::function<void(const chan<hooked>&)>& action) {
    const chan<hooked> values(1);
    const chan<unit> moving;
    const hook dawdle = [&] {
        if (moving.try_close()) sleep_for(3ms);
    };
    crew sender;
    sender.start([&] { values.send(hooked(1, &dawdle)); });
    moving.recv();
    action(values);
}

TEST_FROM_ALL(Elements, CloseDuringASlowMoveLosesNoValue) {
    during_a_slow_move([](const chan<hooked>& values) {
        values.close();
        EXPECT_EQ(number_in(values.recv()), 1);
    });
}

TEST_FROM_ALL(Elements, PollingDuringASlowMoveLetsItFinish) {
    during_a_slow_move([](const chan<hooked>& values) {
        EXPECT_EQ(error_of(values.try_send(hooked(2))), errc::would_block);
    });
    during_a_slow_move([](const chan<hooked>& values) {
        EXPECT_TRUE(eventually([&] { return values.try_recv().has_value(); }));
    });
    during_a_slow_move([](const chan<hooked>& values) {
        EXPECT_TRUE(eventually([&] { return select(on_recv(values), otherwise()) == 0; }));
    });
}

TEST_FROM_ALL(Elements, TimeoutDuringASlowHandOverLosesNoValue) {
    const chan<hooked> values;
    const hook outlast_the_timeout = [] { sleep_for(10ms); };
    std::optional<hooked> slot;
    crew receiver;
    receiver.start([&] {
        while (select(on_recv(values, slot), on_timeout(3ms)) != 0) EXPECT_FALSE(slot);
    });
    receiver.settle();
    values.send(hooked(1, &outlast_the_timeout));
    receiver.join();
    EXPECT_EQ(number_in(slot), 1);
}

TEST_FROM_ALL(Elements, PlainlyMovableOnesKeepTheirValuesAndAreDestroyedOnce) {
    using parcel = std::pair<std::string, std::shared_ptr<int>>;
    static_assert(plainly_movable<parcel> && !plainly_movable<std::list<int>>);
    const auto shared = std::make_shared<int>();
    const auto text = [](std::size_t length) { return std::string(length, 'x'); }; // short and long
    for (const std::size_t capacity : {0U, 3U}) {
        const chan<parcel> parcels(capacity);
        crew sender;
        sender.start([&] {
            for (std::size_t i = 0; i < 40 + capacity; ++i) parcels.send({text(i), shared});
        });
        for (std::size_t i = 0; i < 40; ++i) {
            std::optional<parcel> got = parcel{text(99), shared};
            i % 2 == 0 ? void(got = parcels.recv()) : void(select(on_recv(parcels, got)));
            EXPECT_EQ(got, parcel(text(i), shared));
        }
        sender.join();
        EXPECT_EQ(static_cast<std::size_t>(shared.use_count()), 1 + capacity);
    }
    EXPECT_EQ(shared.use_count(), 1);
}

} // namespace
} // namespace gort::test
