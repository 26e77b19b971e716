// Cancellation, timeouts, name look-ups, and many requests at once.
#include "site.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/resource.h>

#include <filesystem>

namespace gort::test {
namespace {

std::atomic<int> lookups_started{0};
std::atomic<int> lookups_running{0};
std::atomic<bool> answers_withheld{false};

/// While this lives, names that begin with "slow" get no answer.
struct slow_name_server {
    slow_name_server() {
        lookups_started = 0;
        answers_withheld = true;
    }
    static void answer() {
        answers_withheld = false;
        answers_withheld.notify_all();
    }
    ~slow_name_server() {
        answer();
        EXPECT_TRUE(eventually([] { return lookups_running == 0; }));
    }
};

struct lookup_answer {
    addrinfo entry;
    sockaddr_in where;
};

} // namespace
} // namespace gort::test

// These replace the C library's, so that every name of this program means loopback.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved
extern "C" int getaddrinfo(const char* name, const char* service, const addrinfo* hints,
                           addrinfo** found) {
    using namespace gort::test;
    // Newer versions of libcurl ask for each family apart.
    if (hints != nullptr && hints->ai_family == AF_INET6) return EAI_NONAME;
    ++lookups_started;
    ++lookups_running;
    if (std::string_view(name).starts_with("slow")) answers_withheld.wait(true);
    --lookups_running;
    if (std::string_view(name).starts_with("unknown")) return EAI_NONAME;
    const auto port = static_cast<std::uint16_t>(service != nullptr ? std::stoi(service) : 0);
    auto* made = new lookup_answer{{}, {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}};
    made->entry.ai_family = AF_INET;
    made->entry.ai_socktype = SOCK_STREAM;
    made->entry.ai_addrlen = sizeof made->where;
    made->entry.ai_addr = reinterpret_cast<sockaddr*>(&made->where);
    *found = &made->entry;
    return 0;
}

extern "C" void freeaddrinfo(addrinfo* found) noexcept {
    delete reinterpret_cast<gort::test::lookup_answer*>(found);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace gort::test {
namespace {

std::ptrdiff_t entries_in(const char* directory) {
    return std::distance(std::filesystem::directory_iterator(directory), {});
}

std::string url_by_name(const std::string& name, const site& server) {
    return "http://" + name + ".test:" + server.port();
}

TEST_FROM_ALL(CurlWaiting, CancellingEndsTheRequestAndItsConnection) {
    const cancel_scope wanted = with_cancel({});
    const chan<unit> hung_up(1);
    const site server([&](const visit& asked) {
        wanted.cancel();
        asked.await_hang_up();
        hung_up.send({});
    });
    const curl::client web = local_client();
    EXPECT_EQ(code_of(web.get(wanted, server.url())), errc::cancelled);
    hung_up.recv();
    EXPECT_EQ(code_of(web.get(wanted, server.url())), errc::cancelled);
    EXPECT_EQ(server.connections, 1);
}

TEST(CurlWaiting, EachStageHasATimeout) {
    const site silent([](const visit& asked) { asked.await_hang_up(); });
    const auto never = clock::duration::max();
    EXPECT_EQ(code_of(local_client({.timeout = 20ms}).get({}, silent.url())),
              errc::deadline_exceeded);
    const curl::client patient = local_client({.timeout = never, .connect_timeout = never});
    EXPECT_EQ(code_of(patient.open({}, {.url = silent.url(), .timeout = 20ms})),
              errc::deadline_exceeded);

    const slow_name_server names;
    const curl::client hasty = local_client({.timeout = never, .connect_timeout = 20ms});
    EXPECT_EQ(code_of(hasty.get({}, "https://127.0.0.1:" + silent.port())),
              errc::deadline_exceeded);
    EXPECT_EQ(code_of(hasty.get({}, url_by_name("slow", silent))), errc::deadline_exceeded);
    EXPECT_TRUE(eventually([] { return lookups_running == 1; }));
}

TEST(CurlWaiting, ASlowNameTakesFewThreadsAndHoldsUpNoOther) {
    const site server([](const visit& asked) { asked.reply("here"); });
    const curl::client web = local_client({.connect_timeout = hang_limit});
    const slow_name_server names;
    wait_group callers;
    for (int i = 0; i < 100; ++i)
        callers.go([&] { EXPECT_EQ(text_of(web.get({}, url_by_name("slow", server))), "here"); });
    EXPECT_TRUE(eventually([] { return lookups_running == 4 && parked_goroutines() >= 100; }));
    EXPECT_EQ(text_of(web.get({}, url_by_name("quick", server))), "here");
    EXPECT_TRUE(web.get({}, url_by_name("unknown", server)).error() == CURLE_COULDNT_RESOLVE_HOST);
    slow_name_server::answer();
    callers.wait();
    EXPECT_EQ(lookups_started, 4 + 2);
    EXPECT_EQ(server.requests, 101);
}

TEST(CurlWaiting, CancelledLookUpsReturnAtOnceAndStillCount) {
    const site server(echo_request);
    const slow_name_server names;
    const curl::client web = local_client({.connect_timeout = hang_limit});
    const cancel_scope wanted = with_cancel({});
    wait_group callers;
    for (int i = 0; i < 100; ++i) {
        callers.go([&, i] {
            const std::string url = url_by_name("slow" + std::to_string(i), server);
            const auto captured = std::make_shared<int>();
            const auto got = web.fetch(wanted, {.url = url, .inspect = [captured](CURL*) {}});
            EXPECT_EQ(code_of(got), errc::cancelled);
            EXPECT_EQ(captured.use_count(), 1);
        });
    }
    EXPECT_TRUE(eventually([] { return lookups_running == 64; }));
    wanted.cancel();
    callers.wait();
    EXPECT_EQ(code_of(web.fetch({}, {.url = url_by_name("slow", server), .timeout = 20ms})),
              errc::deadline_exceeded);
    EXPECT_EQ(lookups_started, 64);

    slow_name_server::answer();
    EXPECT_TRUE(web.get({}, url_by_name("quick", server)));
    EXPECT_EQ(server.connections, 1);
}

TEST(CurlWaiting, ThousandsWaitAtOnceWithNoThreadEach) {
    constexpr int count = 2000;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur < 2 * count + 100)
        GTEST_SKIP() << "too few descriptors";

    const chan<unit> gate;
    const site server([&](const visit& asked) {
        if (asked.path != "/now") gate.recv();
        asked.reply(asked.path);
    });
    const curl::client web =
        local_client({.timeout = 2 * hang_limit, .connect_timeout = hang_limit});
    wait_group callers;
    for (int i = 0; i < count; ++i) {
        callers.go([&, path = "/" + std::to_string(i)] {
            EXPECT_EQ(text_of(web.get({}, server.url(path))), path);
        });
    }
    EXPECT_TRUE(eventually([&] { return server.requests == count; }));
    EXPECT_TRUE(eventually([] { return entries_in("/proc/self/task") < 50; }));
    EXPECT_EQ(text_of(web.get({}, server.url("/now"))), "/now");
    gate.close();
}

TEST(CurlWaiting, AnIdleClientClosesItsConnectionsAndCanGoOn) {
    const chan<unit> hung_up(2);
    const site server([&](const visit& asked) {
        asked.reply("here");
        asked.await_hang_up();
        hung_up.send({});
    });
    const curl::client web = local_client({.idle_timeout = 10ms});
    for (int round = 0; round < 2; ++round) {
        EXPECT_EQ(text_of(web.get({}, server.url())), "here");
        hung_up.recv();
    }
}

TEST(CurlWaiting, RequestsQueueForAHostsConnections) {
    const site server([](const visit& asked) { asked.reply("here"); });
    const curl::client web = local_client({.max_connections_per_host = 2});
    wait_group callers;
    for (int i = 0; i < 300; ++i)
        callers.go([&] { EXPECT_EQ(text_of(web.get({}, server.url())), "here"); });
    callers.wait();
    EXPECT_LE(server.connections, 2);
}

TEST(CurlWaiting, TimeInTheQueueIsNotTimeToConnect) {
    const site server([](const visit& asked) {
        asked.send("HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n");
        if (asked.path == "/slow") sleep_for(500ms);
        asked.send("done");
    });
    const curl::client web =
        local_client({.connect_timeout = 200ms, .max_connections_per_host = 1});
    const auto patiently = [](CURL* easy) { curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 30L); };
    const auto first = web.open({}, {.url = server.url("/slow"), .configure = patiently});
    ASSERT_TRUE(first);
    EXPECT_EQ(text_of(web.post({}, server.url(), "text/plain", "once")), "done");
    EXPECT_EQ(server.requests, 2);
}

TEST(CurlWaiting, CancellingAtAnyMomentHarmsNoOtherAndLeaksNothing) {
    const auto storm = [](unsigned connections) {
        const site server([](const visit& asked) { asked.reply(asked.path); });
        const curl::client web = local_client({.max_connections_per_host = connections});
        wait_group callers;
        for (int caller = 0; caller < 20; ++caller) {
            callers.go([&, caller] {
                for (int round = 0; round < 30; ++round) {
                    const std::string path = "/" + std::to_string((caller * 100) + round);
                    const bool hasty = caller % 2 == 0;
                    const cancel_scope limit = with_timeout({}, hasty ? round * 40us : 60s);
                    const auto got = web.get(limit, url_by_name("quick", server) + path);
                    if (hasty && code_of(got) == errc::deadline_exceeded) continue;
                    EXPECT_EQ(text_of(got), path);
                }
            });
        }
    };
    storm(0);
    const std::ptrdiff_t descriptors = entries_in("/proc/self/fd");
    storm(2);
    EXPECT_TRUE(eventually([&] { return entries_in("/proc/self/fd") <= descriptors; }));
}

} // namespace
} // namespace gort::test
