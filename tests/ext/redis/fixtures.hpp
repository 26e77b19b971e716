// A real Redis for each test, and a scripted one for what a real one never does.
#pragma once

#include "common/redis/local_redis.hpp"
#include "support/support.hpp"

#include <gort/net.hpp>
#include <gort/redis.hpp>

namespace gort::test {

/// Throws, and so fails the test, if there is no value.
template <class T>
T got(redis::result<T> outcome) {
    if (!outcome) throw std::runtime_error(outcome.error().message());
    if constexpr (!std::is_void_v<T>) return *std::move(outcome);
}

template <class T>
redis::error failure_in(const redis::result<T>& outcome) {
    return outcome ? redis::error({}, "it succeeded") : outcome.error();
}

#define EXPECT_FAILS(outcome, expected)                                                            \
    EXPECT_TRUE(::gort::test::is_failure(::gort::test::failure_in(outcome), expected))

inline testing::AssertionResult is_failure(const redis::error& actual, std::error_code expected) {
    if (actual.code() == expected) return testing::AssertionSuccess();
    return testing::AssertionFailure() << actual.message();
}

struct live_redis {
    explicit live_redis(std::vector<std::string> settings = {}) : server(std::move(settings)) {}

    [[nodiscard]] redis::reply say(std::initializer_list<redis::argument> words) const {
        return got(client.call(ctx, words));
    }
    /// A number from INFO.
    [[nodiscard]] long figure(const std::string& name) const {
        const std::string info = say({"INFO"}).text();
        return std::stol(info.substr(info.find('\n' + name + ':') + name.size() + 2));
    }

    example::local_redis server;
    cancel_scope ctx = with_timeout({}, 2 * hang_limit);
    redis::client client{{.address = server.address(), .max_backoff = 20ms}};
};

class scripted_redis {
public:
    explicit scripted_redis(net::protocol kind = net::tcp, const std::string& at = "127.0.0.1:0")
        : door_(net::listen(kind, at).value()) {}

    [[nodiscard]] std::string address() const { return door_.local_address().to_string(); }

    /// Takes the next connection, and answers its PING.
    void accept(const char* greeting = "+PONG\r\n") {
        peer = door_.accept(ctx_).value();
        expect("*1\r\n$4\r\nPING\r\n");
        send(greeting);
    }
    void expect(std::string_view bytes) const {
        std::string received(bytes.size(), '\0');
        EXPECT_TRUE(peer.read_exactly(ctx_, received));
        EXPECT_EQ(received, bytes);
    }
    void expect_get(char key) const {
        expect(std::string("*2\r\n$3\r\nGET\r\n$1\r\n") + key + "\r\n");
    }
    void send(std::string_view bytes) const { EXPECT_TRUE(peer.write(ctx_, bytes)); }

    net::connection peer;

private:
    cancel_scope ctx_ = with_timeout({}, hang_limit);
    net::listener door_;
};

} // namespace gort::test
