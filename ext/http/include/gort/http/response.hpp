// The answer to a request.
//
//     response.set_status(201).set_header("Content-Type", "application/json").send(text);
//
//     for (const std::string& line : lines) {
//         if (!response.write(line) || !response.flush()) return; // the client has gone
//     }
//
// It ends when the handler returns; left alone, it is an empty 200. The server adds Date, the
// framing headers and, for a body with no Content-Type, "text/plain; charset=utf-8". It leaves out
// the body where HTTP allows none: for HEAD, 204, 205 and 304.
#pragma once

#include <gort/error.hpp>
#include <gort/http/handler.hpp>
#include <gort/net/buffer.hpp>

#include <string_view>

namespace gort::http {

class response {
public:
    response(const response&) = delete;
    response& operator=(const response&) = delete;

    // These three throw std::logic_error once the head has been sent.

    /// Throws std::invalid_argument unless it is from 200 to 599.
    response& set_status(int status);
    /// Replaces any header of that name. Throws std::invalid_argument for a name that is not a
    /// token, a value with a control character other than tab, and Transfer-Encoding. A
    /// Content-Length is enforced, and "Connection: close" is obeyed.
    response& set_header(std::string_view name, std::string_view value);
    /// The same, but keeps those of that name, as Set-Cookie needs.
    response& add_header(std::string_view name, std::string_view value);

    [[nodiscard]] int status() const noexcept;

    /// Sends the whole body, or the rest of it, and ends the response. False if the client has gone
    /// or has stalled.
    bool send(net::const_buffer body);

    /// Adds to the body. Small writes are gathered. Throws std::logic_error after send(), or past a
    /// Content-Length that was set.
    [[nodiscard]] result<void> write(net::const_buffer bytes);
    /// Sends the head, and what has been gathered.
    [[nodiscard]] result<void> flush();

private:
    friend detail::exchange;
    explicit response(detail::exchange& state) noexcept : state_(&state) {}
    ~response() = default;

    detail::exchange* state_;
};

} // namespace gort::http
