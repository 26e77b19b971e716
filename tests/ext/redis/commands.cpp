#include "ext/redis/fixtures.hpp"

#include <poll.h>
#include <sys/mman.h>

namespace gort::test {
namespace {

using redis::reply_kind;

TEST(RedisCommands, GiveEachKindOfReply) {
    const live_redis live;
    EXPECT_EQ(live.say({"SET", "n", -7}).kind(), reply_kind::status);
    EXPECT_EQ(live.say({"INCRBY", "n", INT64_MAX}).integer(), INT64_MAX - 7);
    EXPECT_EQ(live.say({"INCRBYFLOAT", "x", 0.1}).text(), "0.1");
    EXPECT_EQ(got(live.client.get(live.ctx, "absent")), std::nullopt);
    const auto nested = live.say({"EVAL", "return {1, {'a', false, {}}, {err='BAD thing'}}", 0});
    EXPECT_EQ(nested[1][0].text(), "a");
    EXPECT_TRUE(nested[1][1].is_nil());
    EXPECT_TRUE(nested[1][2].elements().empty());
    EXPECT_TRUE(nested[2].is_error());
    EXPECT_TRUE(mentions(message_of<std::logic_error>([&] { std::ignore = nested.integer(); }),
                         {"an array, not an integer"}));

    const redis::error wrong = failure_in(live.client.call(live.ctx, {"LPUSH", "n", 1}));
    EXPECT_TRUE(wrong == redis::errc::rejected && wrong.detail().starts_with("WRONGTYPE"));
    got(live.client.set(live.ctx, "brief", "v", 1h));
    EXPECT_GT(live.say({"TTL", "brief"}).integer(), 3000);
}

TEST(RedisCommands, KeepAnyBytesAsTheyAre) {
    const live_redis live;
    std::string large(9 << 20, '\0');
    for (std::size_t i = 0; i < large.size(); ++i) large[i] = static_cast<char>(i * 7 / 3);
    for (const std::string& bytes :
         {std::string(), std::string("a\0b", 3), std::string("%s %b\r\nFLUSHALL\r\n"), large}) {
        got(live.client.set(live.ctx, bytes, bytes));
        EXPECT_TRUE(got(live.client.get(live.ctx, bytes)) == bytes);
    }
    EXPECT_EQ(live.say({"DBSIZE"}).integer(), 4);
    EXPECT_EQ(live.say({"ECHO", std::string_view()}).text(), "");
    for (std::string word; word.size() < 300; word += 'x') { // and so off the encoder's stack
        EXPECT_EQ(live.say({"ECHO", word}).text(), word);
    }
    std::vector<redis::argument> many{"RPUSH", "list"};
    for (int i = 0; i < 1000; ++i) many.emplace_back(i);
    EXPECT_EQ(got(live.client.call(live.ctx, many)).integer(), 1000);
}

// Some callers give up, some are slow enough to make a relay late, and some send more than the
// socket takes at once.
TEST(RedisCommands, EachCallerGetsItsOwnReply) {
    const live_redis live;
    const auto ask = [&](int caller) {
        for (int i = 0; i < 100; ++i) {
            std::string word = std::to_string((caller * 1000) + i);
            if (caller == 1 && i % 25 == 24) word.resize(6 << 20, 'x');
            if (caller == 2) std::this_thread::sleep_for(100us);
            const cancel_scope limited = with_timeout(live.ctx, caller % 8 == 0 ? i * 10us : 1h);
            const auto echo = live.client.call(limited, {"ECHO", word});
            EXPECT_TRUE(echo ? echo->text() == word
                             : caller % 8 == 0 && echo.error() == errc::deadline_exceeded);
        }
    };
    std::vector<std::jthread> threads;
    wait_group callers;
    for (int caller = 0; caller < 200; ++caller) callers.go(ask, caller);
    for (int caller = 200; caller < 204; ++caller) threads.emplace_back(ask, caller);
    callers.wait();
    threads.clear();
    EXPECT_EQ(live.figure("connected_clients"), 1);
}

TEST(RedisCommands, GoOutWithoutWaitingForEarlierReplies) {
    scripted_redis server;
    const redis::client client({.address = server.address()});
    wait_group callers;
    for (int i = 0; i < 50; ++i) callers.go([&] { EXPECT_TRUE(client.get({}, "k")); });
    server.accept();
    for (int i = 0; i < 50; ++i) server.expect_get('k');
    for (int i = 0; i < 50; ++i) {
        for (const char byte : std::string_view("$2\r\nok\r\n")) server.send({&byte, 1});
    }
}

TEST(RedisCommands, PipelinesAndTransactions) {
    const live_redis live;
    redis::pipeline batch;
    EXPECT_TRUE(got(live.client.run(live.ctx, batch)).empty());
    EXPECT_TRUE(got(live.client.transact(live.ctx, batch)).empty());
    for (int i = 0; i < 20'000; ++i) batch.add({"INCR", "n"});
    batch.add({"NONSENSE"}).add({"WAIT", 0, 1});
    const auto replies = got(live.client.run(live.ctx, batch));
    ASSERT_EQ(replies.size(), 20'002U);
    EXPECT_EQ(replies[19'999].integer(), 20'000);
    EXPECT_TRUE(replies[20'000].is_error());

    EXPECT_TRUE(
        mentions(failure_in(live.client.transact(live.ctx, batch)).message(), {"NONSENSE"}));
    batch.clear();
    EXPECT_EQ(got(live.client.transact(live.ctx, batch.add({"INCR", "n"}))).at(0).integer(),
              20'001);

    const redis::client session = live.client.session();
    got(session.call(live.ctx, {"WATCH", "n"}));
    got(live.client.set(live.ctx, "n", 0));
    EXPECT_FAILS(session.transact(live.ctx, batch), redis::errc::aborted);
    EXPECT_EQ(got(session.transact(live.ctx, batch)).at(0).integer(), 1);
}

TEST(RedisCommands, ThoseThatWouldUpsetTheConnectionAreRefused) {
    const live_redis live;
    constexpr auto invalid = redis::errc::invalid_command;
    EXPECT_FAILS(live.client.call(live.ctx, redis::command()), invalid);
    EXPECT_FAILS(live.client.call(live.ctx, {"sElEcT", 1}), invalid);
    EXPECT_FAILS(live.client.call(live.ctx, {"WAIT", 1, 0}), invalid);
    EXPECT_FAILS(live.client.session().call(live.ctx, {"SUBSCRIBE", "news"}), invalid);
    EXPECT_FAILS(live.client.call(live.ctx, {"CLIENT", "REPLY", "OFF"}), invalid);
    EXPECT_FAILS(live.client.run(live.ctx, redis::pipeline().add({"INCR", "n"}).add({"MULTI"})),
                 invalid);
    constexpr std::size_t size = redis::max_command_size;
    void* huge = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT_FAILS(live.client.set(live.ctx, "n", net::const_buffer(huge, size)), invalid);
    munmap(huge, size);
    EXPECT_EQ(live.say({"DBSIZE"}).integer(), 0);
    EXPECT_THROW(redis::client({.reply_timeout = 0ms}), std::invalid_argument);
}

TEST(RedisCommands, OneThatBlocksHoldsUpNobodyAndLeavesNothingBehind) {
    const live_redis live;
    const cancel_scope first = with_cancel(live.ctx);
    wait_group poppers;
    poppers.go([&] {
        const redis::error why = failure_in(live.client.call(first, {"BLPOP", "list", 0}));
        EXPECT_TRUE(why == redis::errc::outcome_unknown && why == errc::cancelled);
    });
    EXPECT_TRUE(eventually([&] { return live.figure("blocked_clients") == 1; }));
    first.cancel();
    poppers.wait();
    EXPECT_TRUE(eventually([&] { return live.figure("blocked_clients") == 0; }));

    poppers.go([&] { EXPECT_EQ(live.say({"blpop", "list", 0})[1].text(), "item"); });
    EXPECT_TRUE(eventually([&] { return live.figure("blocked_clients") == 1; }));
    std::ignore = live.say({"RPUSH", "list", "item"});
    poppers.wait();

    poppers.go([&] {
        EXPECT_TRUE(failure_in(live.client.call({}, {"BLPOP", "list", 0})) == errc::closed);
    });
    EXPECT_TRUE(eventually([&] { return live.figure("blocked_clients") == 1; }));
    live.client.close();
    EXPECT_FAILS(live.client.get(live.ctx, "k"), errc::closed);
    EXPECT_FAILS(live.client.call(live.ctx, {"BLPOP", "list", 0}), errc::closed);
}

// On a Unix socket the end of the stream arrives within the call that sends it.
TEST(RedisCommands, OneThatBlocksHasHungUpByTheTimeItIsCancelled) {
    const example::temporary_directory files;
    const std::string path = files.path() + "/socket";
    scripted_redis server(net::unix_stream, path);
    const redis::client client({.address = path});
    for (int i = 0; i < 20; ++i) {
        const cancel_scope ctx = with_timeout({}, hang_limit);
        wait_group script;
        script.go([&] {
            server.accept();
            server.expect("*3\r\n$5\r\nBLPOP\r\n$1\r\nk\r\n$1\r\n0\r\n");
            ctx.cancel();
        });
        ASSERT_TRUE(failure_in(client.call(ctx, {"BLPOP", "k", 0})) == errc::cancelled);
        pollfd end{server.peer.native_handle(), POLLRDHUP, 0};
        EXPECT_EQ(::poll(&end, 1, 0), 1);
    }
}

TEST(RedisCommands, LogInAgainOnEveryConnection) {
    const example::temporary_directory files;
    const std::string path = files.path() + "/socket";
    example::local_redis server({"--requirepass", "open sesame", "--unixsocket", path, "--user",
                                 "reader", "on", ">word", "~*", "+get"});
    for (const char* password : {"", "guess"}) {
        const redis::client stranger({.address = server.address(), .password = password});
        EXPECT_FAILS(stranger.get({}, "k"), redis::errc::authentication_failed);
    }
    const redis::client reader({.address = path, .user = "reader", .password = "word"});
    EXPECT_TRUE(reader.get({}, "k"));
    EXPECT_FAILS(reader.set({}, "k", 1), redis::errc::rejected);

    const redis::client client(
        {.address = server.address(), .password = "open sesame", .database = 3, .name = "mine"});
    EXPECT_TRUE(client.get({}, "k"));
    server.kill();
    server.start();
    EXPECT_TRUE(eventually([&] { return client.get({}, "k").has_value(); }));
    EXPECT_TRUE(mentions(got(client.call({}, {"CLIENT", "INFO"})).text(), {"db=3", "name=mine"}));
}

} // namespace
} // namespace gort::test
