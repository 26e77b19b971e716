#include <gort/redis/client.hpp>

#include "protocol.hpp"
#include "router.hpp"
#include "vetting.hpp"

#include <algorithm>

namespace gort::redis {

using detail::conduct;

pipeline& pipeline::add(command words) {
    const result<conduct> kind = detail::vet(words);
    if (kind) {
        bytes_ += detail::encoded_command(words).bytes();
        may_block_ = may_block_ || detail::can_block(*kind);
        if (*kind == conduct::keeps_state && !refusal_unless_session_) {
            refusal_unless_session_ = detail::needs_session(words, *kind);
        }
    } else if (!refusal_) {
        refusal_ = kind.error();
    }
    ++size_;
    return *this;
}

client::client(options settings)
    : router_(std::make_shared<detail::router>(
          std::make_shared<detail::dialer>(std::move(settings)), false)) {}

result<reply> client::call(const context& ctx, command words, site where) const {
    const result<conduct> kind = detail::vet(words);
    if (!kind) return std::unexpected(kind.error());
    if ((*kind == conduct::keeps_state || *kind == conduct::awaits_earlier) &&
        !router_->is_session()) {
        return std::unexpected(detail::needs_session(words, *kind));
    }
    const detail::encoded_command encoded(words);
    reply answer;
    auto done =
        router_->exchange(ctx, {encoded.bytes(), {&answer, 1}, detail::can_block(*kind), where});
    if (!done) return std::unexpected(std::move(done.error()));
    if (answer.is_error()) return std::unexpected(error(errc::rejected, std::move(answer).text()));
    return answer;
}

result<std::optional<std::string>> client::get(const context& ctx, const argument& key,
                                               site where) const {
    result<reply> answer = call(ctx, {"GET", key}, where);
    if (!answer) return std::unexpected(std::move(answer.error()));
    if (answer->is_nil()) return std::nullopt;
    if (answer->kind() != reply_kind::string) {
        return std::unexpected(error(errc::unexpected_reply, "GET did not give a string"));
    }
    return std::move(*answer).text();
}

result<void> client::set(const context& ctx, const argument& key, const argument& value,
                         std::optional<std::chrono::milliseconds> lifetime, site where) const {
    result<reply> answer = lifetime ? call(ctx, {"SET", key, value, "PX", lifetime->count()}, where)
                                    : call(ctx, {"SET", key, value}, where);
    if (!answer) return std::unexpected(std::move(answer.error()));
    return {};
}

result<std::vector<reply>> client::run(const context& ctx, const pipeline& commands,
                                       site where) const {
    return run_encoded(ctx, commands, commands.bytes_, commands.size_, where);
}

result<std::vector<reply>> client::transact(const context& ctx, const pipeline& commands,
                                            site where) const {
    std::string bytes = pipeline().add({"MULTI"}).bytes_;
    bytes += commands.bytes_;
    bytes += pipeline().add({"EXEC"}).bytes_;
    auto replies = run_encoded(ctx, commands, bytes, commands.size_ + 2, where);
    if (!replies) return replies;

    if (replies->front().is_error()) { // so the commands were not queued, but run
        return std::unexpected(
            error(errc::outcome_unknown, "MULTI failed: " + replies->front().text()));
    }
    reply& outcome = replies->back();
    if (outcome.kind() == reply_kind::array) return std::move(outcome).elements();
    if (outcome.is_nil()) return std::unexpected(error(errc::aborted));
    // The first error says more than EXEC's.
    const auto refused = std::ranges::find_if(*replies, &reply::is_error);
    if (refused != replies->end()) return std::unexpected(error(errc::rejected, refused->text()));
    return std::unexpected(error(errc::unexpected_reply, "EXEC did not give an array"));
}

result<std::vector<reply>> client::run_encoded(const context& ctx, const pipeline& commands,
                                               std::string_view bytes, std::size_t count,
                                               site where) const {
    if (commands.refusal_) return std::unexpected(*commands.refusal_);
    if (commands.refusal_unless_session_ && !router_->is_session()) {
        return std::unexpected(*commands.refusal_unless_session_);
    }
    if (bytes.empty()) return {};
    std::vector<reply> replies(count);
    auto done = router_->exchange(ctx, {bytes, replies, commands.may_block_, where});
    if (!done) return std::unexpected(std::move(done.error()));
    return replies;
}

client client::session() const {
    return client(router_->new_session());
}

void client::close() const {
    router_->close();
}

} // namespace gort::redis
