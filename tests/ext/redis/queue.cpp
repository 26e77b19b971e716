#include "ext/redis/fixtures.hpp"

namespace gort::test {
namespace {

using redis::consumer;
using redis::message;

/// No lease runs out unless a test ages it.
struct live_queue : live_redis {
    explicit live_queue(redis::queue_options settings = {.lease = 1h, .retry_delay = 0ms})
        : jobs(client, "jobs", settings) {}

    void push(int count) const {
        for (int i = 0; i < count; ++i) got(jobs.push(ctx, i));
    }
    [[nodiscard]] message next(const consumer& from) const {
        return from.messages().recv(ctx).value();
    }
    /// Waiting, pending and dead.
    [[nodiscard]] std::array<std::int64_t, 3> counts() const {
        const auto now = got(jobs.counts(ctx));
        return {now.waiting, now.pending, now.dead};
    }
    [[nodiscard]] bool reaches(std::array<std::int64_t, 3> wanted) const {
        return eventually([&] { return counts() == wanted; });
    }
    /// As if a worker had taken `count` messages, and died with them long ago.
    void lose(int count, int deliveries) const {
        std::ignore = client.call(ctx, {"XGROUP", "CREATE", "jobs", "workers", "0"});
        const auto taken =
            say({"XREADGROUP", "GROUP", "workers", "gone", "COUNT", count, "STREAMS", "jobs", ">"});
        for (const redis::reply& entry : taken[0][1].elements()) {
            std::ignore = say({"XCLAIM", "jobs", "workers", "gone", 0, entry[0].text(), "TIME", 1,
                               "RETRYCOUNT", deliveries});
        }
    }
    /// Makes a lease look an hour old.
    void age(const consumer& owner, const std::string& id) const {
        std::ignore =
            say({"XCLAIM", "jobs", "workers", owner.name(), 0, id, "IDLE", 3'600'000, "JUSTID"});
    }
    [[nodiscard]] bool is_aged(const std::string& id) const {
        return say({"XPENDING", "jobs", "workers", id, id, 1})[0][2].integer() >= 3'600'000;
    }
    [[nodiscard]] bool renews(const consumer& owner, const std::string& id) const {
        age(owner, id);
        return eventually([&] { return !is_aged(id); });
    }

    redis::queue jobs;
};

/// Passes connections on to a server, until it is told to drop the bytes of those so far.
class failing_relay {
public:
    explicit failing_relay(std::string server) : server_(std::move(server)) {
        pumps_.go([this] {
            while (const auto caller = door_.accept(open_)) {
                const auto callee = net::dial(open_, net::tcp, server_);
                if (!callee) continue;
                pump(*caller, *callee);
                pump(*callee, *caller);
            }
        });
    }
    ~failing_relay() { open_.cancel(); }

    [[nodiscard]] std::string address() const { return door_.local_address().to_string(); }
    void go_silent() { ++era_; }

private:
    void pump(const net::connection& from, const net::connection& to) {
        pumps_.go([this, from, to, born = era_.load()] {
            std::array<char, 4096> bytes{};
            while (const auto size = from.read(open_, bytes)) {
                if (born == era_)
                    std::ignore = to.write(open_, std::string_view(bytes.data(), *size));
            }
            std::ignore = to.close_write();
        });
    }

    std::string server_;
    net::listener door_ = net::listen(net::tcp, "127.0.0.1:0").value();
    cancel_scope open_ = with_cancel({});
    std::atomic<int> era_ = 0;
    wait_group pumps_;
};

TEST(RedisQueue, DeliversInOrderThroughSelectAndRangeFor) {
    const live_queue live;
    EXPECT_TRUE(live.reaches({0, 0, 0}));
    const consumer worker(live.ctx, live.jobs);
    const std::vector<std::string> bodies{std::string("\0\r\n", 3), "", "last"};
    const auto ids = got(live.jobs.push_all(live.ctx, bodies));

    std::optional<message> first;
    ASSERT_EQ(select(on_recv(worker.messages(), first), on_done(live.ctx)), 0U);
    EXPECT_EQ(first.value().body(), bodies[0]);
    got(first.value().ack(live.ctx));
    EXPECT_THROW(std::ignore = first.value().ack(live.ctx), std::logic_error);
    std::size_t seen = 1;
    for (message job : worker.messages()) {
        EXPECT_TRUE(job.id() == ids.at(seen) && job.body() == bodies[seen] &&
                    job.deliveries() == 1);
        got(job.ack(live.ctx));
        if (++seen == bodies.size()) worker.stop();
    }
    EXPECT_EQ(seen, bodies.size());
    EXPECT_EQ(live.say({"XLEN", "jobs"}).integer(), 0);
}

TEST(RedisQueue, HoldsNoMoreThanThePrefetchAndGivesBackWhatWasNotSeen) {
    const live_queue live;
    live.push(10);
    std::optional<message> in_hand;
    {
        const consumer first(live.ctx, live.jobs, {.prefetch = 3});
        got(live.next(first).ack(live.ctx));
        in_hand = live.next(first);
        EXPECT_TRUE(live.reaches({6, 3, 0}));
        sleep_for(150ms);
        EXPECT_EQ(live.counts()[1], 3);
    }
    const consumer second(live.ctx, live.jobs);
    for (int i = 2; i < 10; ++i) {
        message job = live.next(second);
        EXPECT_TRUE(job.body() == std::to_string(i) && job.deliveries() == 1) << job.body();
        got(job.ack(live.ctx));
    }
    got(in_hand->ack(live.ctx));
    EXPECT_TRUE(live.reaches({0, 0, 0}));
}

TEST(RedisQueue, AMessageThatKeepsFailingBecomesADeadLetter) {
    const live_queue live({.lease = 1h, .retry_delay = 100ms, .max_deliveries = 3});
    const std::string id = got(live.jobs.push(live.ctx, "poison"));
    const consumer worker(live.ctx, live.jobs);
    EXPECT_EQ(live.next(worker).deliveries(), 1); // dropped
    message job = live.next(worker);
    const auto failed_at = clock::now();
    got(job.fail(live.ctx, "second"));
    job = live.next(worker);
    EXPECT_GE(clock::now() - failed_at, 90ms);
    got(job.fail(live.ctx, "third"));
    EXPECT_TRUE(live.reaches({0, 0, 1}));

    const redis::dead_letter letter = got(live.jobs.dead_letters(live.ctx, 10)).at(0);
    EXPECT_TRUE(letter.message_id == id && letter.body == "poison" && letter.reason == "third");
    EXPECT_EQ(letter.deliveries, 3);
    EXPECT_TRUE(got(live.jobs.dead_letters(live.ctx, 10, letter.id)).empty());
    EXPECT_TRUE(got(live.jobs.revive(live.ctx, letter.id)));
    EXPECT_FALSE(got(live.jobs.revive(live.ctx, letter.id)));
    job = live.next(worker);
    EXPECT_TRUE(job.body() == "poison" && job.deliveries() == 1);
    got(job.reject(live.ctx, "hopeless"));
    std::ignore = live.say({"XADD", "jobs", "*", "foreign", "entry"});
    EXPECT_TRUE(live.reaches({0, 0, 2}));
}

TEST(RedisQueue, TakesOverFromTheDeadAndTriesSuspectsOneAtATime) {
    const live_queue live;
    live.push(7);
    live.lose(3, 1);
    live.lose(3, 2);
    live.lose(1, 5);
    const consumer worker(live.ctx, live.jobs);
    std::vector<message> held;
    for (const int deliveries : {2, 2, 2, 3}) {
        EXPECT_EQ(held.emplace_back(live.next(worker)).deliveries(), deliveries);
    }
    EXPECT_TRUE(live.reaches({0, 6, 1}));
    for (int i = 0; i < 2; ++i) {
        EXPECT_EQ(select(on_recv(worker.messages()), on_timeout(120ms)), 1U);
        got(held.back().ack(live.ctx));
        held.push_back(live.next(worker));
    }
    EXPECT_EQ(got(live.jobs.dead_letters(live.ctx, 1)).at(0).reason, "its lease ran out");
}

TEST(RedisQueue, SlowWorkKeepsItsLeaseAndHungWorkLosesIt) {
    const live_queue live({.lease = 300ms, .retry_delay = 0ms, .max_deliveries = 1000});
    live.push(1);
    const consumer hung(live.ctx, live.jobs, {.prefetch = 1, .hold_limit = 1ms});
    message stale = live.next(hung);
    const consumer slow(live.ctx, live.jobs, {.prefetch = 1});
    message taken = live.next(slow);
    EXPECT_EQ(taken.deliveries(), 2);
    hung.stop();
    EXPECT_FALSE(hung.messages().recv());
    got(stale.reject(live.ctx, "too late to say"));

    slow.stop();
    live.age(slow, taken.id());
    EXPECT_TRUE(eventually([&] {
        const auto pending = live.say({"XPENDING", "jobs", "workers", "-", "+", 1})[0];
        return pending[1].text() == slow.name() && pending[2].integer() < 3'600'000;
    }));
    got(taken.ack(live.ctx));
    EXPECT_TRUE(live.reaches({0, 0, 0}));
}

TEST(RedisQueue, CarriesOnAfterRedisComesBackEmptyAndDrainsWhenItIsFull) {
    live_queue live;
    std::atomic<int> complaints = 0;
    const consumer worker(live.ctx, live.jobs,
                          {.prefetch = 2, .on_error = [&](const redis::error&) { ++complaints; }});
    live.server.kill();
    EXPECT_TRUE(eventually([&] { return complaints > 0; }));
    live.server.start();
    EXPECT_TRUE(eventually([&] { return live.client.get(live.ctx, "k").has_value(); }));
    live.push(6);
    got(live.next(worker).fail(live.ctx, "once"));

    std::ignore = live.say({"CONFIG", "SET", "maxmemory", 1});
    EXPECT_FAILS(live.jobs.push(live.ctx, "more"), redis::errc::rejected);
    for (int i = 0; i < 6; ++i) got(live.next(worker).ack(live.ctx));
    EXPECT_TRUE(live.reaches({0, 0, 0}));
    live.client.close();
    EXPECT_EQ(error_of(worker.messages().recv(live.ctx)), errc::closed);
}

TEST(RedisQueue, DrainsAndBuriesThoughRedisFilledBeforeTheFirstConsumer) {
    const live_queue live;
    live.push(2);
    std::ignore = live.say({"CONFIG", "SET", "maxmemory", 1});
    const consumer worker(live.ctx, live.jobs);
    got(live.next(worker).reject("hopeless"));
    got(live.next(worker).ack());
    EXPECT_TRUE(live.reaches({0, 0, 1}));
    EXPECT_TRUE(got(live.jobs.revive(live.ctx, got(live.jobs.dead_letters(live.ctx, 1)).at(0).id)));
}

TEST(RedisQueue, MessagesThatCannotBeBuriedAreKeptAndHoldUpNoOthers) {
    const live_queue live;
    live.push(4);
    live.lose(3, 5);
    live.lose(1, 1);
    got(live.client.set(live.ctx, "jobs:dead", "no stream"));
    const chan<std::string> complaints(1);
    const consumer worker(live.ctx, live.jobs,
                          {.prefetch = 1, .on_error = [&](const redis::error& why) {
                               std::ignore = complaints.try_send(why.message());
                           }});
    message job = live.next(worker);
    EXPECT_EQ(job.body(), "3");
    EXPECT_TRUE(mentions(complaints.recv(live.ctx).value(), {"jobs:dead", "WRONGTYPE"}));
    EXPECT_FAILS(job.reject("hopeless"), redis::errc::rejected);
    got(job.ack());
    std::ignore = live.say({"DEL", "jobs:dead"});
    EXPECT_TRUE(live.reaches({0, 0, 3}));
}

TEST(RedisQueue, TheHoldLimitStartsWhenAMessageIsReceived) {
    const live_queue live({.lease = 24h, .retry_delay = 0ms});
    live.push(3);
    const consumer worker(live.ctx, live.jobs, {.hold_limit = 1s});
    const message first = live.next(worker);
    // With nothing received, even the one at the back of the channel is let go.
    const std::string last = live.say({"XRANGE", "jobs", "-", "+"})[2][0].text();
    EXPECT_TRUE(eventually([&] {
        return live.say({"XPENDING", "jobs", "workers", last, last, 1})[0][2].integer() > 500;
    }));
    live.age(worker, last);
    const std::string middle = live.say({"XRANGE", "jobs", "-", "+"})[1][0].text();
    live.age(worker, middle);
    const message second = live.next(worker);
    EXPECT_TRUE(eventually([&] { return !live.is_aged(middle) && !live.is_aged(last); }));
}

TEST(RedisQueue, WorkThatEndsAfterTheContextIsNoFailure) {
    const live_queue live({.lease = 1h, .retry_delay = 0ms, .max_deliveries = 1});
    live.push(2);
    const cancel_scope running = with_cancel(live.ctx);
    const consumer worker(running, live.jobs);
    {
        message first = live.next(worker);
        message second = live.next(worker);
        running.cancel();
        got(first.ack());
        EXPECT_FAILS(second.ack(running), errc::cancelled);
    }
    EXPECT_TRUE(live.reaches({0, 0, 0}));
}

TEST(RedisQueue, LeasesOutliveSilentConnections) {
    const live_queue live;
    live.push(1);
    failing_relay relay(live.server.address());
    const redis::client client({.address = relay.address(), .reply_timeout = 1h});
    const consumer worker(live.ctx, redis::queue(client, "jobs", {.lease = 1s}));
    const message job = live.next(worker);
    relay.go_silent();
    // The first renewal may have been on its way already.
    for (int i = 0; i < 2; ++i) EXPECT_TRUE(live.renews(worker, job.id()));
    client.close();
}

TEST(RedisQueue, RefusesOptionsOutOfRange) {
    const live_queue live;
    EXPECT_THROW(redis::queue(live.client, ""), std::invalid_argument);
    EXPECT_THROW(redis::queue(live.client, "q", {.lease = 1ms}), std::invalid_argument);
    EXPECT_THROW(redis::queue(live.client, "q", {.max_deliveries = 0}), std::invalid_argument);
    EXPECT_THROW(consumer(live.ctx, live.jobs, {.prefetch = 0}), std::invalid_argument);
}

} // namespace
} // namespace gort::test
