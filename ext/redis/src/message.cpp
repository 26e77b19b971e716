#include <gort/redis/consumer.hpp>

#include "holdings.hpp"

#include <stdexcept>
#include <utility>

namespace gort::redis {

message::message(std::shared_ptr<detail::holdings> holder, std::uint64_t ticket, std::string id,
                 std::string body, int deliveries) noexcept
    : holder_(std::move(holder)), ticket_(ticket), id_(std::move(id)), body_(std::move(body)),
      deliveries_(deliveries) {}

message& message::operator=(message&& other) noexcept {
    message earlier(std::move(other));
    std::swap(holder_, earlier.holder_);
    std::swap(ticket_, earlier.ticket_);
    std::swap(finished_, earlier.finished_);
    id_ = std::move(earlier.id_);
    body_ = std::move(earlier.body_);
    deliveries_ = earlier.deliveries_;
    return *this;
}

message::~message() {
    using enum detail::holdings::fate;
    if (holder_) holder_->remove(ticket_, finished_ ? finished : failed);
}

detail::holdings& message::holder() const {
    if (!holder_) throw std::logic_error("gort::redis: the message is settled already");
    return *holder_;
}

result<void> message::settle_if(result<void> recorded) {
    if (recorded) std::exchange(holder_, nullptr)->remove(ticket_, detail::holdings::fate::settled);
    return recorded;
}

result<void> message::ack(const context& ctx) {
    finished_ = true;
    const detail::receipt which{id_, deliveries_};
    return settle_if(holder().member.acknowledge(ctx, {&which, 1}));
}

result<void> message::fail(const context& ctx, std::string_view reason) {
    finished_ = false;
    const detail::receipt which{id_, deliveries_};
    return settle_if(holder().member.fail(ctx, {&which, 1}, reason, false));
}

result<void> message::reject(const context& ctx, std::string_view reason) {
    finished_ = false;
    const detail::receipt which{id_, deliveries_};
    return settle_if(holder().member.fail(ctx, {&which, 1}, reason, true));
}

} // namespace gort::redis
