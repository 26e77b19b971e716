// A work queue on a Redis stream: the sending end, and what an operator needs.
//
//     const gort::redis::queue jobs(redis, "thumbnails");
//     const auto id = jobs.push(ctx, path);
//
// The queue owns the stream of its name, which has one consumer group, and the stream "NAME:dead".
// A message is deleted once it is acknowledged. <gort/redis/consumer.hpp> has the receiving end.
#pragma once

#include <gort/context.hpp>
#include <gort/redis/argument.hpp>
#include <gort/redis/client.hpp>
#include <gort/redis/error.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gort::redis {

/// Consumers apply these to each other's messages, so all of a queue's must agree on them.
struct queue_options {
    /// How long a consumer may be out of touch before others take its messages. At least 300 ms.
    std::chrono::milliseconds lease{30'000};
    /// How long a message that has failed waits for its next delivery.
    std::chrono::milliseconds retry_delay{1'000};
    /// A message that fails on this delivery becomes a dead letter.
    int max_deliveries = 5;
};

struct queue_counts {
    /// Never delivered yet.
    std::int64_t waiting = 0;
    /// Held by a consumer, or to be delivered again.
    std::int64_t pending = 0;
    std::int64_t dead = 0;
};

struct dead_letter {
    /// Its place among the dead letters.
    std::string id;
    std::string message_id;
    std::string body;
    std::string reason;
    int deliveries = 0;
};

/// A cheap value, for any number of goroutines and threads at once.
class queue {
public:
    /// Sends nothing. Throws std::invalid_argument for an empty name or an option out of range.
    queue(client redis, std::string name, queue_options settings = {});

    /// Returns the message's id. After errc::outcome_unknown, pushing again may make a duplicate.
    [[nodiscard]] result<std::string> push(const context& ctx, const argument& body) const;
    /// Adds all or none, in one round trip.
    [[nodiscard]] result<std::vector<std::string>>
    push_all(const context& ctx, std::span<const std::string> bodies) const;

    [[nodiscard]] result<queue_counts> counts(const context& ctx) const;

    /// The oldest `limit` of those that come after the dead letter `after`.
    [[nodiscard]] result<std::vector<dead_letter>>
    dead_letters(const context& ctx, std::size_t limit, std::string_view after = "0") const;
    /// Moves a dead letter to the back of the queue, as a new message. False if it is not there.
    [[nodiscard]] result<bool> revive(const context& ctx, std::string_view id) const;

    [[nodiscard]] const client& redis() const noexcept { return redis_; }
    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] const std::string& dead_letter_name() const noexcept { return dead_name_; }
    [[nodiscard]] const queue_options& settings() const noexcept { return settings_; }

private:
    client redis_;
    std::string name_;
    std::string dead_name_;
    queue_options settings_;
};

} // namespace gort::redis
