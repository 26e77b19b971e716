// What answers a request, and how it refuses one.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace gort::http {

class request;
class response;

/// Runs on the connection's goroutine, so many calls run at once, and each may block. The request
/// and the response last until it returns, and only one goroutine at a time may use the pair.
///
/// If it throws, the client gets a 500, or the status of an http::error. If part of the response
/// has gone out by then, the connection is cut, so that the client cannot take it for the whole,
/// unless it has had all of a Content-Length that was set.
using handler = std::function<void(request&, response&)>;

/// Thrown out of a handler, it answers with `status`, and with `message` as plain text. The
/// headers that were set are dropped, but for "Connection: close".
class error : public std::runtime_error {
public:
    /// Throws std::invalid_argument unless the status is from 400 to 599.
    error(int status, const std::string& message);

    [[nodiscard]] int status() const noexcept { return status_; }

private:
    int status_;
};

namespace detail {
class exchange;
}

} // namespace gort::http
