// A request, as a handler sees it. Every view that it gives lasts until the handler returns.
#pragma once

#include <gort/context.hpp>
#include <gort/http/handler.hpp>
#include <gort/net/address.hpp>
#include <gort/net/buffer.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gort::http {

struct field {
    std::string_view name;
    std::string_view value;
};

class request {
public:
    request(const request&) = delete;
    request& operator=(const request&) = delete;

    [[nodiscard]] std::string_view method() const noexcept;
    /// As it was sent, such as "/a%20b?c=d".
    [[nodiscard]] std::string_view target() const noexcept;
    /// Decoded, and without the query. It has no null byte, and no segment "." or "..".
    [[nodiscard]] std::string_view path() const noexcept;
    /// From the target if that names one, or else from the Host header.
    [[nodiscard]] std::string_view host() const noexcept;

    /// What `{name}` or `{name...}` in the route matched, decoded. Throws std::invalid_argument if
    /// the route has no such parameter.
    [[nodiscard]] std::string_view param(std::string_view name) const;

    /// The first query parameter of that name, decoded.
    [[nodiscard]] std::optional<std::string> query(std::string_view name) const;
    /// All of them, in order.
    [[nodiscard]] std::vector<std::pair<std::string, std::string>> queries() const;

    /// The first header of that name, in any case. Trailers are not among the headers.
    [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const noexcept;
    [[nodiscard]] std::span<const field> headers() const noexcept;

    /// Zero with no body, and empty for a chunked one.
    [[nodiscard]] std::optional<std::uint64_t> content_length() const noexcept;

    /// Waits for all of the body that read() has not taken. If that is malformed, cut short, too
    /// slow or too large, it throws an http::error with the status that says so.
    [[nodiscard]] std::string_view body();
    /// Takes the next bytes of the body as soon as there are any; zero at its end. Throws as body()
    /// does.
    [[nodiscard]] std::size_t read(net::mutable_buffer into);
    /// Replaces options::max_body_size for this request. Call it before reading.
    void set_max_body_size(std::uint64_t bytes) noexcept;

    /// Done when the client hangs up, the handler returns, options::handler_timeout passes, or a
    /// shutdown runs out of time. It has the values of the context that serve() was given.
    [[nodiscard]] const gort::context& context() const;

    [[nodiscard]] net::address remote_address() const noexcept;
    [[nodiscard]] bool is_tls() const noexcept;

private:
    friend detail::exchange;
    friend class router;
    explicit request(detail::exchange& state) noexcept : state_(&state) {}
    ~request() = default;

    detail::exchange* state_;
};

} // namespace gort::http
