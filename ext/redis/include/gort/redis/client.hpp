// A Redis client whose calls block only the goroutine.
//
//     const gort::redis::client redis({.address = "127.0.0.1:6379"});
//     const auto visits = redis.call(ctx, {"INCR", key});
//     if (!visits) return std::unexpected(visits.error());
//     std::cout << visits->integer() << '\n';
//
// A client is a cheap shared handle, for any number of goroutines and threads at once. Their
// commands share one connection, and those that are ready together go in one write. A command that
// can block, such as BLPOP, borrows a connection of its own. The last handle closes them all.
#pragma once

#include <gort/context.hpp>
#include <gort/redis/argument.hpp>
#include <gort/redis/error.hpp>
#include <gort/redis/pipeline.hpp>
#include <gort/redis/reply.hpp>

#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

namespace gort::redis {

namespace detail {
class router;
}

/// The most bytes that the words of one command may add up to.
inline constexpr std::size_t max_command_size = std::size_t{512} << 20;

// NOLINTBEGIN(readability-redundant-member-init): each may be left out
struct options {
    /// "host:port", or the path of a Unix socket if it starts with a slash.
    std::string address = "127.0.0.1:6379";
    std::string user = {};
    std::string password = {};
    int database = 0;
    /// Shown by CLIENT LIST.
    std::string name = {};
    /// For one attempt to connect and log in.
    std::chrono::milliseconds connect_timeout{5'000};
    /// A connection that owes a reply, and is silent for this long, is given up. Commands that can
    /// block are limited by their context alone.
    std::chrono::milliseconds reply_timeout{30'000};
    /// The pause after a failed attempt to connect doubles from the first to the second, less a
    /// random part of up to half.
    std::chrono::milliseconds min_backoff{10};
    std::chrono::milliseconds max_backoff{1'000};
};
// NOLINTEND(readability-redundant-member-init)

class client {
public:
    using site = std::source_location;

    /// Does not connect: a command that finds no connection waits for the next attempt, and fails
    /// if that does. Throws std::invalid_argument for a time that is not from 1 ms to a year.
    explicit client(options settings = {});

    /// An error reply is errc::rejected.
    [[nodiscard]] result<reply> call(const context& ctx, command words,
                                     site where = site::current()) const;
    [[nodiscard]] result<reply> call(const context& ctx, std::initializer_list<argument> words,
                                     site where = site::current()) const {
        return call(ctx, command(words), where);
    }

    /// Empty if there is no such key.
    [[nodiscard]] result<std::optional<std::string>> get(const context& ctx, const argument& key,
                                                         site where = site::current()) const;
    [[nodiscard]] result<void> set(const context& ctx, const argument& key, const argument& value,
                                   std::optional<std::chrono::milliseconds> lifetime = {},
                                   site where = site::current()) const;

    /// One reply for each command, in order. One that is an error stops none of the others. After
    /// errc::outcome_unknown, any number of them may have run.
    [[nodiscard]] result<std::vector<reply>> run(const context& ctx, const pipeline& commands,
                                                 site where = site::current()) const;

    /// Like run(), between MULTI and EXEC: all run, with no other client's in between, or none.
    [[nodiscard]] result<std::vector<reply>> transact(const context& ctx, const pipeline& commands,
                                                      site where = site::current()) const;

    /// A new client with exactly one connection, which may be given state by WATCH, SELECT and the
    /// like. That state goes with the connection, so a session that has lost it stays closed.
    [[nodiscard]] client session() const;

    /// Calls in progress fail, and later ones fail with gort::errc::closed. Sessions stay open.
    void close() const;

private:
    explicit client(std::shared_ptr<detail::router> routes) : router_(std::move(routes)) {}

    [[nodiscard]] result<std::vector<reply>> run_encoded(const context& ctx,
                                                         const pipeline& commands,
                                                         std::string_view bytes, std::size_t count,
                                                         site where) const;

    std::shared_ptr<detail::router> router_;
};

} // namespace gort::redis
