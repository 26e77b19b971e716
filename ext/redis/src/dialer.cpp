#include "dialer.hpp"

#include "check_time.hpp"
#include "protocol.hpp"

#include <gort/sleep.hpp>

#include <algorithm>
#include <array>
#include <mutex>

namespace gort::redis::detail {
namespace {

/// Whether Redis, having refused a PING with these words, may still run other commands: reads while
/// it cannot save, SCRIPT KILL during a script, or REPLICAOF on a replica that has lost its master.
bool spares_other_commands(std::string_view refusal) {
    constexpr std::array starts{"MISCONF ", "BUSY ", "MASTERDOWN ", "NOPERM ",
                                "ERR unknown command"};
    return std::ranges::any_of(starts, [&](const char* each) { return refusal.starts_with(each); });
}

} // namespace

using namespace std::chrono_literals;

dialer::dialer(options settings) : settings_(std::move(settings)) {
    check_time("connect_timeout", settings_.connect_timeout, 1ms);
    check_time("reply_timeout", settings_.reply_timeout, 1ms);
    check_time("min_backoff", settings_.min_backoff, 1ms);
    check_time("max_backoff", settings_.max_backoff, settings_.min_backoff);
}

result<net::connection> dialer::connect(const context& ctx) {
    std::unique_lock hold(lock_);
    const clock::time_point turn = next_attempt_;
    hold.unlock();
    if (!sleep_until(ctx, turn)) return std::unexpected(error(gort::errc::closed));

    const cancel_scope limited = with_timeout(ctx, settings_.connect_timeout);
    result<net::connection> server = attempt(limited);
    if (ctx.err()) return std::unexpected(error(gort::errc::closed));

    hold.lock();
    if (server) {
        backoff_ = {};
        next_attempt_ = {};
    } else if (next_attempt_ == turn) { // attempts that shared a turn count once
        backoff_ =
            std::clamp<clock::duration>(2 * backoff_, settings_.min_backoff, settings_.max_backoff);
        std::uniform_int_distribution<clock::rep> pause(backoff_.count() / 2, backoff_.count());
        next_attempt_ = clock::now() + clock::duration(pause(random_));
    }
    return server;
}

result<net::connection> dialer::attempt(const context& ctx) const {
    const net::protocol kind = settings_.address.starts_with('/') ? net::unix_stream : net::tcp;
    auto server = net::dial(ctx, kind, settings_.address);
    if (!server) {
        return std::unexpected(
            error(errc::unavailable, server.error().message(), server.error().code()));
    }
    if (auto ready = greet(ctx, *server); !ready) return std::unexpected(std::move(ready.error()));
    return *std::move(server);
}

// The PING finds a server that wants a password, or is still loading, before any command is at
// stake.
result<void> dialer::greet(const context& ctx, const net::connection& server) const {
    std::string greeting;
    std::size_t count = 0;
    const auto say = [&](std::initializer_list<argument> words) {
        greeting += encoded_command(words).bytes();
        ++count;
    };
    if (!settings_.user.empty()) {
        say({"AUTH", settings_.user, settings_.password});
    } else if (!settings_.password.empty()) {
        say({"AUTH", settings_.password});
    }
    const std::size_t logins = count;
    if (settings_.database != 0) say({"SELECT", settings_.database});
    if (!settings_.name.empty()) say({"CLIENT", "SETNAME", settings_.name});
    say({"PING"});

    const auto failure = [&](errc code, const std::string& why, std::error_code cause) {
        return std::unexpected(error(code, settings_.address + ": " + why, cause));
    };
    if (const auto sent = server.write(ctx, greeting); !sent) {
        return failure(errc::unavailable, sent.error().code().message(), sent.error());
    }
    reply_parser parser;
    std::vector<reply> replies;
    for (std::size_t i = 0; i < count; ++i) {
        while (replies.size() <= i) {
            std::array<char, 512> bytes;
            const auto size = server.read(ctx, bytes);
            if (!size) return failure(errc::unavailable, size.error().message(), size.error());
            if (const auto parsed = parser.feed({bytes.data(), *size}, replies); !parsed) {
                return failure(errc::unavailable, parsed.error().detail(), parsed.error());
            }
        }
        if (!replies[i].is_error()) continue;
        const std::string& why = replies[i].text();
        if (i + 1 == count && spares_other_commands(why)) break;
        const bool denied = why.starts_with("NOAUTH") || why.starts_with("WRONGPASS") ||
                            (i < logins && why.starts_with("ERR AUTH"));
        return failure(denied ? errc::authentication_failed : errc::unavailable, why, {});
    }
    return {};
}

} // namespace gort::redis::detail
