// Makes the connections of one client, logged in, with one back-off for them all.
#pragma once

#include <gort/clock.hpp>
#include <gort/context.hpp>
#include <gort/mutex.hpp>
#include <gort/net/connection.hpp>
#include <gort/redis/client.hpp>

#include <random>

namespace gort::redis::detail {

class dialer {
public:
    explicit dialer(options settings);

    /// Waits out the back-off, and makes one attempt.
    [[nodiscard]] result<net::connection> connect(const context& ctx);

    [[nodiscard]] const options& settings() const noexcept { return settings_; }

private:
    [[nodiscard]] result<net::connection> attempt(const context& ctx) const;
    [[nodiscard]] result<void> greet(const context& ctx, const net::connection& server) const;

    const options settings_;
    mutex lock_;
    clock::duration backoff_{};
    clock::time_point next_attempt_;
    std::minstd_rand random_{std::random_device{}()};
};

} // namespace gort::redis::detail
