#include "exchange.hpp"

#include <algorithm>
#include <stdexcept>

namespace gort::curl::detail {

exchange::exchange(std::shared_ptr<pool> owner, request wanted, bool streamed)
    : pool_(std::move(owner)),
      transfer_(std::make_shared<transfer>(std::move(wanted), streamed, pool_->lookups)) {}

// NOLINTNEXTLINE(bugprone-exception-escape): the driver's channel is open while this holds it
exchange::~exchange() {
    abandon();
    transfer_->drop_callers_functions();
}

outcome<void> exchange::start(const context& ctx, goal until) {
    if (outcome<void> prepared = transfer_->prepare(pool_->options); !prepared) return prepared;
    result<pool::seat> seat = pool_->take_seat();
    if (!seat) return std::unexpected(transfer_->handle().failure(seat.error()));
    seat_.emplace(*std::move(seat));

    const cancel_scope limited = limit(ctx);
    if (const result<void> begun = begin(limited); !begun)
        return std::unexpected(transfer_->handle().failure(begun.error()));
    return await(limited, until);
}

outcome<std::string_view> exchange::read(const context& ctx) {
    const cancel_scope limited = limit(ctx);
    if (const outcome<void> arrived = await(limited, goal::data); !arrived)
        return std::unexpected(arrived.error());
    mailbox& mail = transfer_->mail;
    piece_.clear();
    std::unique_lock hold(mail.lock);
    piece_.swap(mail.received);
    const bool paused = std::exchange(mail.paused, false);
    hold.unlock();
    if (paused) tell_driver(driver::verb::resume);
    return piece_;
}

response exchange::take_response() noexcept {
    return {std::move(transfer_->head), std::move(transfer_->mail.received)};
}

cancel_scope exchange::limit(const context& ctx) const {
    return with_timeout(ctx, transfer_->wanted.timeout.value_or(pool_->options.timeout));
}

outcome<void> exchange::await(const context& ctx, goal until) {
    if (source_failure_) return std::unexpected(*source_failure_);
    std::error_code failure;
    const auto note = [&](const auto& attempt) {
        if (!attempt) failure = attempt.error();
    };
    while (!failure && !ctx.err()) {
        switch (next_step(until)) {
        case step::done:
            return {};
        case step::conclude:
            return conclude();
        case step::get_permit:
            note(begin_with_permit(ctx));
            break;
        case step::supply:
            note(supply(ctx));
            break;
        case step::resume:
            tell_driver(driver::verb::resume);
            break;
        case step::wait:
            note(transfer_->mail.bell.recv(ctx));
            break;
        }
    }
    return std::unexpected(transfer_->handle().failure(failure ? failure : ctx.err()));
}

// What arrived before a failure is delivered first.
exchange::step exchange::next_step(goal until) {
    mailbox& mail = transfer_->mail;
    const std::lock_guard hold(mail.lock);
    if (until == goal::head && mail.has_head) return step::done;
    if (until == goal::data && !mail.received.empty()) return step::done;
    if (std::exchange(mail.begins_again, false)) {
        begun_ = mail.ended = false;
        return step::get_permit;
    }
    if (mail.ended) return step::conclude;
    if (mail.wants_input && !mail.all_supplied && mail.sent == mail.to_send.size())
        return step::supply;
    return std::exchange(mail.paused, false) ? step::resume : step::wait;
}

result<void> exchange::begin(const context& ctx) {
    const result<void> sent = tell_driver(driver::verb::begin, ctx);
    begun_ = sent.has_value();
    if (!begun_) transfer_->permit.reset();
    return sent;
}

result<void> exchange::begin_with_permit(const context& ctx) {
    auto granted = pool_->lookups.acquire(ctx, transfer_->handle().host());
    if (!granted) return std::unexpected(granted.error());
    transfer_->permit.emplace(*std::move(granted));
    return begin(ctx);
}

result<void> exchange::supply(const context& ctx) {
    const request& wanted = transfer_->wanted;
    const std::uint64_t left = wanted.source_size ? *wanted.source_size - supplied_ : UINT64_MAX;
    input_.resize(std::min<std::uint64_t>(transfer::window, left));

    // Whatever the source's failure or exception, it may have lost bytes.
    source_failure_ = transfer_->handle().failure(make_error_code(CURLE_READ_ERROR));
    result<std::size_t> size = wanted.source(ctx, input_);
    if (size && *size > input_.size())
        throw std::length_error("gort: a body's source claims more than its buffer holds");
    if (size == 0U && wanted.source_size)
        size = std::unexpected(make_error_code(errc::source_too_short));
    if (!size) {
        source_failure_ = transfer_->handle().failure(size.error());
        abandon();
        return std::unexpected(size.error());
    }
    source_failure_.reset();

    input_.resize(*size);
    supplied_ += *size;
    mailbox& mail = transfer_->mail;
    const std::lock_guard hold(mail.lock);
    mail.to_send.swap(input_);
    mail.sent = 0;
    mail.all_supplied = *size == 0 || *size == left;
    return {};
}

outcome<void> exchange::conclude() {
    const handle_hook& inspect = transfer_->wanted.inspect;
    if (inspect && !std::exchange(inspected_, true)) inspect(transfer_->handle().get());
    if (const std::optional<error>& failure = transfer_->mail.failure)
        return std::unexpected(*failure);
    return {};
}

void exchange::abandon() {
    mailbox& mail = transfer_->mail;
    const auto has_ended = [&] {
        const std::lock_guard hold(mail.lock);
        return mail.ended;
    };
    if (!begun_ || has_ended()) return;
    tell_driver(driver::verb::abandon);
    while (!has_ended()) static_cast<void>(mail.bell.recv());
}

result<void> exchange::tell_driver(driver::verb what, const context& ctx) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): start() has taken it
    return seat_->server.commands.send(ctx, {what, transfer_, transfer_->handle().get()});
}

} // namespace gort::curl::detail
