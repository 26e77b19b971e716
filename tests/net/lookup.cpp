// Name look-up, and dialling a name's several addresses. getaddrinfo is replaced for the program,
// so that no test can reach a name server.
#include "sockets.hpp"

#include <dlfcn.h>
#include <netdb.h>

#include <semaphore>

namespace gort::test {
namespace {

/// What "many.test" stands for, each with a port of its own.
std::vector<net::address> many;
std::counting_semaphore<> slow_answers(0);
std::atomic<int> slow_questions = 0;

struct answer : addrinfo {
    net::address where;
};

int look_up(std::string_view host, addrinfo** first) {
    if (host == "slow.test") {
        ++slow_questions;
        slow_answers.acquire();
        return EAI_AGAIN;
    }
    if (host != "many.test") return EAI_NONAME;
    for (const net::address& where : many) {
        auto* one = new answer{{}, where};
        one->ai_addr = const_cast<sockaddr*>(one->where.native());
        one->ai_addrlen = static_cast<socklen_t>(where.native_size());
        one->ai_flags = -1; // marks it as ours
        *first = one;
        first = &one->ai_next;
    }
    return 0;
}

template <class Function>
Function* real(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

} // namespace
} // namespace gort::test

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
extern "C" int getaddrinfo(const char* host, const char* service, const addrinfo* hints,
                           addrinfo** first) {
    const std::string_view name = host != nullptr ? host : "127.0.0.1";
    if (name != "localhost" && name != "127.0.0.1") return gort::test::look_up(name, first);
    return gort::test::real<decltype(getaddrinfo)>("getaddrinfo")(host, service, hints, first);
}

extern "C" void freeaddrinfo(addrinfo* first) noexcept {
    if (first->ai_flags != -1) return gort::test::real<void(addrinfo*)>("freeaddrinfo")(first);
    while (first != nullptr) {
        delete static_cast<gort::test::answer*>(std::exchange(first, first->ai_next));
    }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace gort::test {
namespace {

/// A listener whose queue is full, so that it answers no one.
struct silent_server {
    net::listener door = must(net::listen(net::tcp, "127.0.0.1:0", {.backlog = 1}));
    std::array<net::connection, 2> queued{dial_to(door), dial_to(door)};
};

TEST_FROM_ALL(Lookup, FindsThisMachine) {
    const net::listener door = must(net::listen(net::tcp4, "localhost:0"));
    const std::string port = ':' + std::to_string(door.local_address().port());
    for (const std::string& target : {"localhost" + port, port}) {
        EXPECT_EQ(must(net::resolve(net::tcp4, target)).front(), door.local_address());
        EXPECT_EQ(must(net::dial(net::tcp4, target)).remote_address(), door.local_address());
    }
}

TEST(Lookup, SaysWhatWasNotFound) {
    EXPECT_EQ(complaint(net::dial(net::tcp, "none.test:80")),
              "dial tcp none.test:80: no such host");
    EXPECT_EQ(code_of(net::resolve(net::tcp, "127.0.0.1:no-such-thing")),
              net::errc::no_such_service);
}

TEST(Lookup, IsBoundedAndCancellable) {
    const cancel_scope scope = with_cancel({});
    crew partners;
    for (int i = 0; i < 100; ++i) {
        partners.start([&] {
            EXPECT_EQ(code_of(net::resolve(scope, net::tcp, "slow.test:80")), errc::cancelled);
        });
    }
    EXPECT_TRUE(eventually([] { return slow_questions == 64 && parked_goroutines() == 100; }));
    must(net::resolve(net::tcp, "127.0.0.1:80")); // needs no place
    scope.cancel();
    partners.join();
    EXPECT_EQ(slow_questions, 64);

    slow_answers.release(65);
    EXPECT_EQ(code_of(net::resolve(net::tcp, "slow.test:80")), net::errc::lookup_unavailable);
}

TEST_FROM_ALL(Dial, TriesEachAddressAndReportsTheFirst) {
    const net::listener door = listen_on_loopback();
    const std::array deaf{dial_to(door), dial_to(door)};
    many = {deaf[0].local_address(), deaf[1].local_address()};
    EXPECT_EQ(complaint(net::dial(net::tcp, "many.test:1")),
              "dial tcp many.test:1 (" + many[0].to_string() + "): Connection refused");
    many.push_back(door.local_address());
    EXPECT_EQ(must(net::dial(net::tcp, "many.test:1")).remote_address(), door.local_address());
}

TEST(Dial, GivesASilentAddressOnlyItsShare) {
    const silent_server silent;
    const net::listener door = listen_on_loopback();
    many = {silent.door.local_address(), door.local_address()};
    const cancel_scope limited = with_timeout({}, 5s);
    EXPECT_EQ(must(net::dial(limited, net::tcp, "many.test:1")).remote_address(), many[1]);
}

TEST(Dial, RacesTheOtherFamily) {
    if (!has_ipv6()) GTEST_SKIP() << "no IPv6 here";
    const silent_server silent;
    const net::listener four = listen_on_loopback();
    const net::listener six = must(net::listen(net::tcp, "[::1]:0"));
    const auto winner_with = [&](const net::address& first) {
        many = {first, six.local_address()};
        return must(net::dial(net::tcp, "many.test:1")).remote_address();
    };
    const std::size_t before = open_descriptors();
    EXPECT_EQ(winner_with(silent.door.local_address()), six.local_address());
    EXPECT_EQ(winner_with(silent.queued[0].local_address()), six.local_address());
    const auto start = clock::now();
    EXPECT_TRUE(winner_with(four.local_address()) == four.local_address() ||
                clock::now() - start >= 300ms);
    EXPECT_EQ(open_descriptors(), before);
}

} // namespace
} // namespace gort::test
