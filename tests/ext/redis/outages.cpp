#include "ext/redis/fixtures.hpp"

#include <filesystem>

namespace gort::test {
namespace {

constexpr auto unknown = redis::errc::outcome_unknown;

TEST(RedisOutages, ACommandWithNoReplyIsNotSentAgain) {
    scripted_redis server;
    const redis::client client({.address = server.address()});
    wait_group caller;
    caller.go([&] {
        EXPECT_FAILS(client.get({}, "a"), unknown);
        EXPECT_EQ(got(client.get({}, "b")), "second");
    });
    server.accept();
    server.expect_get('a');
    server.send("$9\r\nhalf");
    server.peer.close();
    server.accept();
    server.expect_get('b');
    server.send("$6\r\nsecond\r\n");
}

TEST(RedisOutages, CancellingSaysWhetherTheCommandWasSent) {
    scripted_redis server;
    const redis::client client({.address = server.address()});
    const cancel_scope brief = with_timeout({}, 20ms);
    EXPECT_FAILS(client.get(brief, "a"), errc::deadline_exceeded);

    const cancel_scope later = with_cancel({});
    wait_group caller;
    caller.go([&] {
        const redis::error why = failure_in(client.get(later, "b"));
        EXPECT_TRUE(why.code() == unknown && why.cause() == errc::cancelled);
        EXPECT_EQ(got(client.get({}, "c")), "C");
    });
    server.accept();
    server.expect_get('b');
    later.cancel();
    server.expect_get('c');
    server.send("$1\r\nB\r\n$1\r\nC\r\n");
}

TEST(RedisOutages, SilenceOrNonsenseEndsTheConnection) {
    std::string deep;
    for (int level = 0; level < 101; ++level) deep += "*1\r\n";
    deep += ":1\r\n";
    const std::pair<const char*, std::error_code> cases[] = {
        {"", errc::deadline_exceeded},
        {"HTTP/1.1 400 Bad Request\r\n", redis::errc::protocol_error},
        {"*2000000000\r\n:x\r\n", redis::errc::protocol_error},
        {deep.c_str(), redis::errc::protocol_error},
        {"#t\r\n", redis::errc::protocol_error},
        {",1.5\r\n", redis::errc::protocol_error},
        {">1\r\n:1\r\n", redis::errc::protocol_error},
    };
    for (const auto& [answer, cause] : cases) {
        scripted_redis server;
        const redis::client client(
            {.address = server.address(), .reply_timeout = *answer == '\0' ? 50ms : 30'000ms});
        wait_group script;
        script.go([&server, silent = *answer == '\0', bytes = answer] {
            server.accept();
            if (silent) return;
            server.expect_get('a');
            server.send(bytes);
        });
        const redis::error why = failure_in(client.get({}, "a"));
        EXPECT_TRUE(why.code() == unknown && why.cause() == cause) << why.message();
    }
}

TEST(RedisOutages, NothingIsSentToAServerThatIsLoading) {
    scripted_redis server;
    const redis::client client({.address = server.address()});
    wait_group script;
    script.go([&] { server.accept("-LOADING Redis is loading the dataset in memory\r\n"); });
    const redis::error why = failure_in(client.get({}, "a"));
    script.wait();
    EXPECT_TRUE(why == redis::errc::unavailable && mentions(why.message(), {"LOADING"}));
    std::array<char, 1> byte{};
    EXPECT_EQ(error_of(server.peer.read(byte)), net::errc::end_of_stream);
}

TEST(RedisOutages, AServerThatCannotSaveIsStillRead) {
    const live_redis live({"--save", "3600 1"});
    got(live.client.set(live.ctx, "k", "v"));
    const std::string file = live.say({"CONFIG", "GET", "dir"})[1].text() + "/dump.rdb";
    std::filesystem::create_directory(file); // in the way
    std::ignore = live.say({"BGSAVE"});
    ASSERT_TRUE(eventually([&] { return !live.client.call(live.ctx, {"PING"}); }));

    const redis::client fresh = live.client.session();
    EXPECT_EQ(got(fresh.get(live.ctx, "k")), "v");
    EXPECT_TRUE(failure_in(fresh.set(live.ctx, "k", "w")).detail().starts_with("MISCONF"));
}

TEST(RedisOutages, AScriptThatNeverEndsCanBeKilled) {
    const live_redis live({"--busy-reply-threshold", "1"});
    std::ignore = live.say({"PING"});
    const redis::client stuck = live.client.session();
    wait_group caller;
    caller.go([&] {
        EXPECT_FAILS(stuck.call(live.ctx, {"EVAL", "while true do end", 0}), redis::errc::rejected);
    });
    EXPECT_TRUE(eventually([&] { return !live.client.call(live.ctx, {"PING"}); }));
    const auto killed = live.client.session().call(live.ctx, {"SCRIPT", "KILL"});
    EXPECT_TRUE(killed) << failure_in(killed).message();
}

TEST(RedisOutages, AServerWithoutPingIsUsed) {
    for (const char* refusal : {"-MASTERDOWN Link with MASTER is down\r\n", "-NOPERM no\r\n",
                                "-ERR unknown command 'PING'\r\n"}) {
        scripted_redis server;
        const redis::client client({.address = server.address()});
        wait_group caller;
        caller.go([&] { EXPECT_TRUE(client.get({}, "a")); });
        server.accept(refusal);
        server.expect_get('a');
        server.send("$1\r\nA\r\n");
    }
}

TEST(RedisOutages, AttemptsBackOffAndThenRecover) {
    live_redis live;
    live.server.kill();
    const redis::client client(
        {.address = live.server.address(), .min_backoff = 20ms, .max_backoff = 80ms});
    const auto start = clock::now();
    for (int i = 0; i < 5; ++i) {
        const redis::error why = failure_in(client.get(live.ctx, "k"));
        EXPECT_TRUE(why == redis::errc::unavailable && why == std::errc::connection_refused);
    }
    EXPECT_GE(clock::now() - start, (20ms + 40ms + 80ms + 80ms) / 2);
    live.server.start();
    EXPECT_TRUE(client.get(live.ctx, "k"));
}

TEST(RedisOutages, ASessionDoesNotOutliveItsConnection) {
    const live_redis live;
    const redis::client session = live.client.session();
    const auto id = got(session.call(live.ctx, {"CLIENT", "ID"})).integer();
    EXPECT_EQ(live.say({"CLIENT", "KILL", "ID", id}).integer(), 1);
    EXPECT_FALSE(session.get(live.ctx, "k"));
    EXPECT_FAILS(session.get(live.ctx, "k"), errc::closed);
}

TEST(RedisOutages, EveryCommandRunsAtMostOnceWhileConnectionsAreCut) {
    const live_redis live;
    const redis::client victim({.address = live.server.address()});
    constexpr int callers = 64;
    std::atomic<int> doubts = 0;
    std::atomic<bool> enough = false;
    wait_group group;
    for (int key = 0; key < callers; ++key) {
        group.go([&, key] {
            for (std::int64_t certain = 0, possible = 0; !enough;) {
                const auto count = victim.call(live.ctx, {"INCR", key});
                if (count) {
                    EXPECT_TRUE(count->integer() > certain && count->integer() <= possible + 1);
                    certain = possible = count->integer();
                } else if (count.error() == unknown) {
                    ++possible;
                    ++doubts;
                }
            }
        });
    }
    for (int cuts = 0; cuts < 30 || doubts == 0; sleep_for(3ms)) {
        cuts += static_cast<int>(live.say({"CLIENT", "KILL", "TYPE", "normal"}).integer());
    }
    enough = true;
}

} // namespace
} // namespace gort::test
