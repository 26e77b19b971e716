// The receiving end of a work queue, as a channel.
//
//     const gort::redis::consumer worker(ctx, jobs);
//     for (gort::redis::message job : worker.messages()) {
//         const auto settled = process(job.body()) ? job.ack() : job.fail("no such file");
//         if (!settled) log(settled.error().message());
//     }
//
// Delivery is at least once: a message comes again, here or elsewhere, until Redis has recorded its
// acknowledgement or it has become a dead letter. So work must be safe to repeat.
#pragma once

#include <gort/chan.hpp>
#include <gort/context.hpp>
#include <gort/redis/error.hpp>
#include <gort/redis/queue.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace gort::redis {

namespace detail {
class holdings;
class fetcher;
} // namespace detail

/// One delivery. It may outlive its consumer. Destroying it unsettled counts as a failure,
/// unless ack() was the last thing tried: then the consumer, while it lives, repeats that.
class message {
public:
    message(message&& other) noexcept = default;
    message& operator=(message&& other) noexcept;
    ~message();

    /// The same on every delivery.
    [[nodiscard]] const std::string& id() const noexcept { return id_; }
    [[nodiscard]] const std::string& body() const noexcept { return body_; }
    /// One, the first time.
    [[nodiscard]] int deliveries() const noexcept { return deliveries_; }

    // Each of these settles the message if it succeeds, and is safe to call again if it does not.
    // On a settled message they throw std::logic_error. Without a context they are limited by the
    // client's timeouts, and so still work once the consumer's context is done.

    /// The work is done: deletes the message.
    [[nodiscard]] result<void> ack(const context& ctx);
    [[nodiscard]] result<void> ack() { return ack({}); }
    /// Has it delivered again after the queue's retry_delay, or, if this was the last delivery,
    /// makes it a dead letter. Does nothing to one that has been taken over meanwhile.
    [[nodiscard]] result<void> fail(const context& ctx, std::string_view reason);
    [[nodiscard]] result<void> fail(std::string_view reason) { return fail({}, reason); }
    /// Like fail(), as if this were the last delivery.
    [[nodiscard]] result<void> reject(const context& ctx, std::string_view reason);
    [[nodiscard]] result<void> reject(std::string_view reason) { return reject({}, reason); }

private:
    friend detail::fetcher;

    message(std::shared_ptr<detail::holdings> holder, std::uint64_t ticket, std::string id,
            std::string body, int deliveries) noexcept;

    [[nodiscard]] detail::holdings& holder() const;
    result<void> settle_if(result<void> recorded);

    std::shared_ptr<detail::holdings> holder_; // null once settled
    std::uint64_t ticket_;
    std::string id_;
    std::string body_;
    int deliveries_;
    bool finished_ = false;
};

struct consumer_options {
    /// The most unsettled messages, in the channel and in hand together. From 1 to 10,000.
    int prefetch = 16;
    /// A message's lease is renewed for this long after it is received from the channel; then its
    /// work counts as hung. Those in the channel keep theirs until none is received for this long.
    std::chrono::milliseconds hold_limit = std::chrono::minutes(30);
    /// Told of each failure to reach or use Redis, after which the consumer tries again. It runs on
    /// the consumer's goroutine, and must not wait long. By default each new one goes to std::cerr.
    std::function<void(const error&)> on_error = {}; // NOLINT(readability-redundant-member-init)
};

class consumer {
public:
    /// Fetches until `ctx` is done, stop() is called or the client is closed. Throws
    /// std::invalid_argument for an option out of range.
    consumer(const context& ctx, queue source, consumer_options settings = {});
    consumer(const cancel_scope&& temporary, queue source, consumer_options settings = {}) = delete;
    consumer(consumer&& other) noexcept;
    consumer& operator=(consumer&& other) noexcept;
    /// Stops, and ends the renewal of leases. If Redis does not answer, this takes two seconds.
    ~consumer();

    /// Any number of goroutines may receive. It is closed when the consumer stops, and what was
    /// still in it goes back to the queue, with that delivery not counted.
    [[nodiscard]] const recv_chan<message>& messages() const noexcept;

    /// Does not wait. Messages in hand keep their leases, and can still be settled.
    void stop() const noexcept;

    /// As XINFO CONSUMERS shows it: the host, the process id and a random part.
    [[nodiscard]] const std::string& name() const noexcept;

private:
    std::unique_ptr<detail::fetcher> fetcher_;
};

} // namespace gort::redis
