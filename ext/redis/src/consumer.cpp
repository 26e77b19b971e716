#include <gort/redis/consumer.hpp>

#include "check_time.hpp"
#include "holdings.hpp"

#include <gort/select.hpp>
#include <gort/sleep.hpp>
#include <gort/wait_group.hpp>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <iostream>
#include <random>
#include <stdexcept>

namespace gort::redis {
namespace detail {
namespace {

using namespace std::chrono_literals;

constexpr auto parting_time = 2s;
/// How late the answer to a blocking read may be before its connection counts as dead.
constexpr auto read_grace = 30s;

/// Unique even among containers that share a host name and a process id.
std::string new_consumer_name() {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return std::string(host.data()) + '-' + std::to_string(getpid()) + '-' +
           std::to_string(std::random_device{}());
}

consumer_options checked(consumer_options settings) {
    if (settings.prefetch < 1 || settings.prefetch > 10'000) {
        throw std::invalid_argument("gort::redis: prefetch must be from 1 to 10,000");
    }
    check_time("hold_limit", settings.hold_limit, 1ms);
    return settings;
}

std::chrono::milliseconds round_length(const queue_options& settings) {
    return std::clamp(std::min(settings.lease / 3, settings.retry_delay), 50ms, 1000ms);
}

} // namespace

// One goroutine works in rounds. Each starts by renewing the leases of what is held, so that the
// consumer does not then claim its own messages, and spends the rest of its time filling the
// channel: first with messages that are due again, then with new ones. A silent connection can
// hold it up for longer than a lease, so a second goroutine stands in when renewals are overdue.
class fetcher {
public:
    fetcher(const context& ctx, queue source, consumer_options settings)
        : settings_(checked(std::move(settings))), round_(round_length(source.settings())),
          queue_name_(source.name()),
          held_(std::make_shared<holdings>(stream_member(std::move(source), new_consumer_name()))),
          fetching_(with_cancel(ctx)), channel_(settings_.prefetch), messages_(channel_) {
        goroutines_.go({.name = "redis consumer"}, [this] { run(); });
        goroutines_.go({.name = "redis leases"}, [this] { stand_in(); });
    }

    ~fetcher() {
        stop();
        wanted_.cancel();
        const cancel_scope patience = with_timeout({}, parting_time);
        if (!goroutines_.wait(patience)) alive_.cancel();
    }

    void stop() const noexcept { fetching_.cancel(); }
    [[nodiscard]] const recv_chan<message>& messages() const noexcept { return messages_; }
    [[nodiscard]] const std::string& name() const noexcept { return held_->member.name(); }

private:
    void run() {
        while (!fetching_.err()) {
            const clock::time_point end = clock::now() + round_;
            if (tend(fetching_) && fill_until(end)) last_complaint_.clear();
            std::ignore = sleep_until(fetching_, end);
        }
        close_channel();
        // A message leaves `held_` for the leftovers in one step, so this order gives back no
        // failure.
        const std::vector<receipt> in_hand = held_->moved_since(clock::time_point::min());
        if (tend(alive_)) succeeded(alive_, held_->member.give_back(alive_, in_hand));
        for (bool busy = !in_hand.empty(); busy;) {
            busy = sleep_for(wanted_, round_) && held_->size() != 0;
            tend(alive_);
        }
        renewing_.cancel();
    }

    // Each attempt has a new connection, since any of the client's may be the silent one.
    void stand_in() {
        const std::chrono::milliseconds lease = held_->member.settings().lease;
        while (sleep_for(renewing_, lease / 8)) {
            if (clock::now() - renewed_at_.load() < lease / 2) continue;
            const cancel_scope limited = with_timeout(renewing_, lease / 3);
            std::ignore = renew(limited, held_->member.apart()); // run() reports outages
        }
    }

    result<void> renew(const context& ctx, const stream_member& member) {
        // In this order, a message that is being sent cannot pass for one that has been received.
        const std::uint64_t sent = sent_.load();
        held_->note_received(sent - std::min<std::uint64_t>(sent, channel_.size()));
        const clock::time_point now = clock::now();
        result<void> renewed = member.renew(ctx, held_->moved_since(now - settings_.hold_limit));
        if (renewed) renewed_at_ = now;
        return renewed;
    }

    bool tend(const context& ctx) {
        leftovers fresh = held_->take_leftovers();
        std::ranges::move(fresh.failed, std::back_inserter(untold_.failed));
        std::ranges::move(fresh.finished, std::back_inserter(untold_.finished));
        const stream_member& member = held_->member;
        if (!succeeded(ctx, renew(ctx, member))) return false;
        // What Redis refuses to record is left to its lease.
        const auto is_over = [&](const result<void>& told) {
            return succeeded(ctx, told) || told.error() == errc::rejected;
        };
        if (!is_over(member.acknowledge(ctx, untold_.finished))) return false;
        untold_.finished.clear();
        if (!is_over(member.fail(ctx, untold_.failed, "it was dropped unsettled", false)))
            return false;
        untold_.failed.clear();
        return true;
    }

    bool fill_until(clock::time_point end) {
        const stream_member& member = held_->member;
        bool healthy = true;
        bool claiming = true;
        // Even a round that is late already gets one turn at each.
        for (bool has_read = false; !has_read || clock::now() < end;) {
            const int room = wait_for_room(end);
            if (room == 0) break;
            if (claiming) {
                auto claimed = member.claim(fetching_, room, !held_->has_suspect());
                healthy = succeeded(fetching_, claimed) && succeeded(fetching_, claimed->burials) &&
                          healthy;
                claiming = claimed && !claimed->messages.empty();
                if (claiming) hand_over(claimed->messages);
                if (claiming && clock::now() >= end) break;
                continue;
            }
            const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - clock::now());
            const cancel_scope limited = with_deadline(fetching_, end + read_grace);
            auto fresh = member.read(limited, room, std::max(left, 1ms));
            if (!succeeded(fetching_, fresh)) return false;
            hand_over(*fresh);
            has_read = true;
        }
        return healthy;
    }

    /// Zero if there is none by `end`, or the consumer stops.
    int wait_for_room(clock::time_point end) {
        for (;;) {
            if (const int room = settings_.prefetch - held_->size(); room > 0) return room;
            if (select(on_recv(held_->room_made), on_done(fetching_), on_deadline(end)) != 0) {
                return 0;
            }
        }
    }

    void hand_over(std::vector<delivery>& fetched) {
        for (delivery& each : fetched) {
            const std::uint64_t ticket = held_->add(each);
            // It has room for all that may be held, so this does not wait.
            channel_.send(message(held_, ticket, std::move(each.which.id), std::move(each.body),
                                  each.which.deliveries));
            sent_ = ticket;
        }
    }

    void close_channel() {
        while (auto unseen = channel_.try_recv()) std::ignore = unseen->settle_if({});
        channel_.close();
    }

    template <class T>
    bool succeeded(const context& ctx, const result<T>& outcome) {
        if (!outcome && !ctx.err()) complain(outcome.error());
        return outcome.has_value();
    }

    void complain(const error& failure) {
        if (failure == gort::errc::closed) {
            stop();
            renewing_.cancel();
        } else if (settings_.on_error) {
            settings_.on_error(failure);
        } else if (std::string text = failure.message(); text != last_complaint_) {
            std::cerr << "gort::redis: queue " + queue_name_ + ": " + text + '\n';
            last_complaint_ = std::move(text);
        }
    }

    const consumer_options settings_;
    const std::chrono::milliseconds round_;
    const std::string queue_name_;
    const std::shared_ptr<holdings> held_;
    // These end in this order.
    const cancel_scope fetching_;
    const cancel_scope wanted_ = with_cancel({});
    const cancel_scope alive_ = with_cancel({});
    const cancel_scope renewing_ = with_cancel(alive_); // but this may end at any time
    const chan<message> channel_;
    const recv_chan<message> messages_;

    std::atomic<std::uint64_t> sent_ = 0;
    std::atomic<clock::time_point> renewed_at_ = clock::now();

    leftovers untold_;
    std::string last_complaint_;
    wait_group goroutines_;
};

} // namespace detail

consumer::consumer(const context& ctx, queue source, consumer_options settings)
    : fetcher_(std::make_unique<detail::fetcher>(ctx, std::move(source), std::move(settings))) {}

consumer::consumer(consumer&& other) noexcept = default;
consumer& consumer::operator=(consumer&& other) noexcept = default;
consumer::~consumer() = default;

const recv_chan<message>& consumer::messages() const noexcept {
    return fetcher_->messages();
}

void consumer::stop() const noexcept {
    fetcher_->stop();
}

const std::string& consumer::name() const noexcept {
    return fetcher_->name();
}

} // namespace gort::redis
