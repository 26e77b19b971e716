#include "link.hpp"

#include "protocol.hpp"

#include <gort/go.hpp>

#include <sys/socket.h>

#include <algorithm>
#include <mutex>
#include <tuple>

namespace gort::redis::detail {
namespace {

// After each reply hiredis may move what is left of its input, so much more would cost more.
constexpr std::size_t read_size = std::size_t{16} << 10;
constexpr std::size_t write_size = std::size_t{256} << 10;

constexpr std::size_t shortest_relay = 8;
// A relay that takes longer than this is held up by real work, which other cores could share.
constexpr std::chrono::microseconds relay_start_time{50};
constexpr std::chrono::microseconds relay_leg_time{2};
constexpr std::size_t legs_between_checks = 4;
constexpr int reads_after_late_relay = 4;

} // namespace

// All but `finished` belongs to the link's lock, for as long as `at` is set.
struct link::caller {
    explicit caller(const request& what) : asked(what) {}

    const request& asked;
    place* at = nullptr; // a deque's elements stay where they are
    bool sent = false;
    result<void> outcome;
    chan<unit> finished{1};

    // Set by the reader, after `at` is cleared and before `finished`.
    std::span<caller* const> relay; // this one, and those after it
    clock::time_point late_at;
};

link::link(std::shared_ptr<dialer> source, bool reconnects)
    : dialer_(std::move(source)), reconnects_(reconnects) {
    keeper_.go({.name = "redis reader"}, [this] { keep_connected(); });
}

void link::close() {
    open_.cancel();
    keeper_.wait();
}

result<void> link::exchange(const context& ctx, const request& asked) {
    if (const std::error_code why = ctx.err()) return std::unexpected(error(why));
    caller self(asked);
    bool wakes_writer = false;
    {
        const std::lock_guard hold(lock_);
        if (ended_) return std::unexpected(*ended_);
        wakes_writer = unsent_.empty() && !relaying_;
        self.at = &unsent_.emplace_back(place{&self, asked.replies.size(), asked.may_block});
    }
    if (wakes_writer) changed_.notify_all();
    if (const auto waited = self.finished.recv(ctx, asked.site); !waited) {
        if (withdraw(self, waited.error())) return std::move(self.outcome);
        self.finished.recv(asked.site);
    }
    if (!self.relay.empty()) hand_on(self.relay.subspan(1), self.late_at);
    return std::move(self.outcome);
}

/// False if it is too late, because the request has just been finished.
bool link::withdraw(caller& self, std::error_code why) {
    const std::lock_guard hold(lock_);
    if (self.at == nullptr) return false;
    self.at->waiting = nullptr;
    self.outcome = std::unexpected(self.sent ? error(errc::outcome_unknown, {}, why) : error(why));
    if (self.sent && self.asked.may_block) {
        const net::connection abandoned = std::exchange(server_, {});
        // Redis is told before the caller returns, or it would take a later element for nobody.
        std::ignore = abandoned.close_write();
        std::ignore = abandoned.close_read(); // wakes the reader
    }
    return true;
}

void link::wake(std::span<caller* const> answered) {
    while (answered.size() >= shortest_relay && reads_without_relay_ == 0) {
        std::unique_lock hold(lock_);
        relaying_ = true;
        // Half of all, so that Redis works on one half's next commands while the other half runs.
        const std::size_t half = (answered.size() + in_flight_.size() + 1) / 2;
        hold.unlock();
        const auto relay = answered.size() < half + (half / 2) ? answered : answered.first(half);
        answered = answered.subspan(relay.size());

        hand_on(relay, clock::now() + relay_start_time);
        if (relay_ended_.recv() == relay_end::late)
            reads_without_relay_ = reads_after_late_relay + 1;
        write_after_relay();
    }
    if (reads_without_relay_ != 0) --reads_without_relay_;
    for (caller* each : answered) each->finished.send({});
}

void link::hand_on(std::span<caller* const> relay, clock::time_point late_at) {
    const bool late = relay.size() % legs_between_checks == 0 && clock::now() > late_at;
    if (relay.empty() || late) {
        for (caller* each : relay) each->finished.send({});
        relay_ended_.send(late ? relay_end::late : relay_end::on_time);
        return;
    }
    relay[0]->relay = relay;
    relay[0]->late_at = late_at + relay_leg_time;
    relay[0]->finished.send({});
}

// The reader must never wait to write, so it leaves to the writer what the socket does not take at
// once, and any error. Only the reader closes the socket, so the descriptor is good.
void link::write_after_relay() {
    std::unique_lock hold(lock_);
    if (writer_is_idle_ && server_ && !unsent_.empty()) {
        take_batch();
        const int descriptor = server_.native_handle();
        hold.unlock();
        const auto sent = send(descriptor, batch_.data(), batch_.size(), MSG_NOSIGNAL);
        if (sent > 0) forget_written(static_cast<std::size_t>(sent));
        hold.lock();
    }
    relaying_ = false;
    if (writer_is_idle_ && has_output()) changed_.notify_all();
}

void link::fail_all(std::deque<place>& places, const error& why) {
    for (const place& each : places) {
        if (each.waiting == nullptr) continue;
        each.waiting->at = nullptr;
        each.waiting->outcome = std::unexpected(why);
        each.waiting->finished.send({});
    }
    places.clear();
}

void link::keep_connected() {
    error last(gort::errc::closed);
    std::unique_lock hold(lock_);
    while (!open_.err() && changed_.wait(open_, hold, [&] { return !unsent_.empty(); })) {
        hold.unlock();
        const result<net::connection> server = dialer_->connect(open_);
        const error why = server ? converse(*server) : server.error();
        hold.lock();
        if (!server) {
            fail_all(unsent_, why);
            continue;
        }
        const std::string story = dialer_->settings().address + ": " + why.message();
        fail_all(in_flight_, error(errc::outcome_unknown, story, why));
        if (!reconnects_) {
            last = error(gort::errc::closed, "the session has lost its connection to " + story);
            break;
        }
    }
    fail_all(unsent_, last);
    ended_ = std::move(last);
}

/// Returns why the connection ended.
error link::converse(const net::connection& server) {
    std::unique_lock hold(lock_);
    server_ = server;
    hold.unlock();
    wait_group writer;
    writer.go({.name = "redis writer"}, [&] { write_requests(server); });

    const error why = read_replies(server);
    hold.lock();
    server_ = {};
    hold.unlock();
    changed_.notify_all();
    server.close();
    writer.wait();
    forget_written(batch_.size());
    return open_.err() ? error(gort::errc::closed) : why;
}

void link::restart_reply_timeout() {
    const bool owed = !in_flight_.empty() && !in_flight_.front().may_block;
    server_.set_read_deadline(owed ? clock::now() + dialer_->settings().reply_timeout
                                   : clock::time_point::max());
}

void link::write_requests(const net::connection& server) {
    std::unique_lock hold(lock_);
    for (;;) {
        writer_is_idle_ = true;
        changed_.wait(hold, [&] { return !server_ || (!relaying_ && has_output()); });
        writer_is_idle_ = false;
        // Callers that are ready to run join this write, rather than each paying for one.
        hold.unlock();
        yield();
        hold.lock();
        if (!server_) return;
        take_batch();

        for (std::size_t done = 0; done < batch_.size(); done += write_size) {
            if (done != 0) restart_reply_timeout(); // taking a large request is not silence
            hold.unlock();
            if (!server.write(std::string_view(batch_).substr(done, write_size))) {
                // The reader still delivers what has arrived, and then ends the connection.
                std::ignore = server.close_read();
                return;
            }
            hold.lock();
        }
        forget_written(batch_.size());
    }
}

void link::take_batch() {
    const bool was_idle = in_flight_.empty();
    for (; !unsent_.empty() && batch_.size() < write_size; unsent_.pop_front()) {
        caller* next = unsent_.front().waiting;
        if (next == nullptr) continue;
        batch_ += next->asked.bytes;
        next->at = &in_flight_.emplace_back(unsent_.front());
        next->sent = true;
    }
    if (was_idle) restart_reply_timeout();
}

void link::forget_written(std::size_t count) {
    batch_.erase(0, count);
    if (batch_.empty() && batch_.capacity() > 4 * write_size) batch_.shrink_to_fit();
}

error link::read_replies(const net::connection& server) {
    reply_parser parser;
    std::vector<char> bytes(read_size);
    std::vector<reply> replies;
    std::vector<caller*> answered;
    for (;;) {
        const auto size = server.read(open_, bytes);
        if (!size) return error(size.error());
        const result<void> parsed = parser.feed({bytes.data(), *size}, replies);
        const bool all_owed = deliver(replies, answered);
        replies.clear();
        wake(answered);
        answered.clear();
        if (!parsed) return parsed.error();
        if (!all_owed) return error(errc::protocol_error, "a reply came to no command");
    }
}

bool link::deliver(std::span<reply> replies, std::vector<caller*>& answered) {
    const std::lock_guard hold(lock_);
    for (reply& next : replies) {
        if (in_flight_.empty()) return false;
        place& oldest = in_flight_.front();
        caller* waiting = oldest.waiting;
        if (waiting != nullptr)
            waiting->asked.replies.last(oldest.replies_owed)[0] = std::move(next);
        if (--oldest.replies_owed != 0) continue;
        in_flight_.pop_front();
        if (waiting == nullptr) continue;
        waiting->at = nullptr;
        answered.push_back(waiting);
    }
    restart_reply_timeout();
    return true;
}

} // namespace gort::redis::detail
