// How a queue is kept in Redis: every command that consumers send for it.
//
// A message is an entry with the field "body". Until it is acknowledged or dead, it is either ahead
// of the group's cursor or in its pending list, which records the owner, the time of the last
// renewal and the number of deliveries. Messages that wait to be delivered again belong to an owner
// that is no process. No move between these states loses a message if it is cut short, and each is
// harmless to repeat.
#pragma once

#include <gort/redis/queue.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gort::redis::detail {

inline constexpr std::string_view group_name = "workers";

/// Names one delivery, so that what a consumer says about it cannot affect a later one.
struct receipt {
    std::string id;
    int deliveries = 0;
};

struct delivery {
    receipt which;
    std::string body;
    /// It has been lost with a consumer repeatedly, and so may be what kills them.
    bool suspect = false;
};

struct claims {
    std::vector<delivery> messages;
    /// A failure if some message that is due to be a dead letter could not be made one.
    result<void> burials;
};

class stream_member {
public:
    stream_member(queue source, std::string name)
        : queue_(std::move(source)), name_(std::move(name)) {}

    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] const queue_options& settings() const noexcept { return queue_.settings(); }
    /// The same member, on a new connection.
    [[nodiscard]] stream_member apart() const;

    /// Up to `room` messages that were never delivered, waiting up to `patience` for the first.
    [[nodiscard]] result<std::vector<delivery>> read(const context& ctx, int room,
                                                     std::chrono::milliseconds patience) const;
    /// Up to `room` messages whose lease or retry delay is over; a suspect only if it is wanted,
    /// and then only one. Those that have no deliveries left become dead letters.
    [[nodiscard]] result<claims> claim(const context& ctx, int room, bool wants_suspect) const;

    [[nodiscard]] result<void> renew(const context& ctx, std::span<const receipt> held) const;
    [[nodiscard]] result<void> acknowledge(const context& ctx, std::span<const receipt> done) const;
    [[nodiscard]] result<void> fail(const context& ctx, std::span<const receipt> failed,
                                    std::string_view reason, bool for_good) const;
    /// Gives back all of this member's messages but those `kept`, as if never delivered.
    [[nodiscard]] result<void> give_back(const context& ctx, std::span<const receipt> kept) const;

private:
    [[nodiscard]] result<reply> evaluate(const context& ctx, const char* script,
                                         std::initializer_list<argument> leading,
                                         std::span<const receipt> receipts = {}) const;
    [[nodiscard]] std::vector<delivery> with_bodies(const context& ctx, const reply& entries) const;

    queue queue_;
    std::string name_;
};

} // namespace gort::redis::detail
