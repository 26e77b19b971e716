#include "exchange.hpp"
#include "http_text.hpp"

#include <climits>
#include <stdexcept>

namespace gort::curl {

using goal = detail::exchange::goal;

std::optional<std::string_view> response_head::find(std::string_view name) const noexcept {
    for (const header& each : headers) {
        if (ext::same_in_any_case(each.name, name)) return each.value;
    }
    return std::nullopt;
}

stream::stream(std::unique_ptr<detail::exchange> started) noexcept
    : exchange_(std::move(started)) {}
stream::stream(stream&& other) noexcept = default;
stream& stream::operator=(stream&& other) noexcept = default;
stream::~stream() = default;

const response_head& stream::head() const noexcept {
    return exchange_->head();
}

outcome<std::string_view> stream::read(const context& ctx) {
    return exchange_->read(ctx);
}

client::client(client_options options)
    : pool_(std::make_shared<detail::pool>(std::move(options))) {}

outcome<response> client::fetch(const context& ctx, request wanted) const {
    detail::exchange call(pool_, std::move(wanted), false);
    if (outcome<void> ended = call.start(ctx, goal::end); !ended)
        return std::unexpected(std::move(ended).error());
    return call.take_response();
}

outcome<response> client::get(const context& ctx, std::string url) const {
    return fetch(ctx, {.url = std::move(url)});
}

outcome<response> client::post(const context& ctx, std::string url, std::string content_type,
                               std::string body) const {
    request wanted{.url = std::move(url), .method = "POST", .body = std::move(body)};
    wanted.headers.emplace_back(header{"Content-Type", std::move(content_type)});
    return fetch(ctx, std::move(wanted));
}

outcome<stream> client::open(const context& ctx, request wanted) const {
    auto call = std::make_unique<detail::exchange>(pool_, std::move(wanted), true);
    if (outcome<void> answered = call->start(ctx, goal::head); !answered)
        return std::unexpected(std::move(answered).error());
    return stream(std::move(call));
}

std::string escape(std::string_view text) {
    if (text.empty()) return {}; // to libcurl, a length of zero means strlen
    if (text == ".") return "%2E";
    if (text == "..") return "%2E%2E";
    const std::unique_ptr<char, detail::freed_by<curl_free>> escaped(
        text.size() <= INT_MAX
            // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given
            ? curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size()))
            : nullptr);
    if (!escaped) throw std::length_error("gort: the text is too long for a URL");
    return escaped.get();
}

} // namespace gort::curl
