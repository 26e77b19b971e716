// An HTTP client, on libcurl, whose calls block only the goroutine.
//
//     const gort::curl::client web;
//     const auto page = web.get(ctx, "http://localhost:8080/");
//     if (!page) throw std::runtime_error(page.error().message());
//     std::cout << page->status << ' ' << page->body;
//
// Any number of goroutines and threads may share a client, and with it its connections. A reply
// with any status is a success; a failure means that there is no complete reply.
#pragma once

#include <gort/clock.hpp>
#include <gort/context.hpp>
#include <gort/error.hpp>

#include <curl/curl.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <expected>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace gort::curl {

namespace detail {
class exchange;
class pool;
} // namespace detail

// NOLINTNEXTLINE(performance-enum-size): std::error_code stores an int
enum class errc {
    invalid_request = 1, ///< Nothing was sent.
    body_too_large,
    headers_too_large,
    source_too_short, ///< The source ended before source_size.
};

std::error_code make_error_code(errc code) noexcept;
std::error_code make_error_code(CURLcode code) noexcept;

/// The code is a curl::errc, a CURLcode, cancelled or deadline_exceeded, or that of a failed
/// source. An error compares as its code does, and converts to it.
class error {
public:
    error(std::error_code code, std::string message) noexcept
        : code_(code), message_(std::move(message)) {}

    [[nodiscard]] std::error_code code() const noexcept { return code_; }
    /// Such as "GET http://localhost:80: Empty reply from server". Of the URL it shows the origin
    /// alone, since the rest may be secret.
    [[nodiscard]] const std::string& message() const noexcept { return message_; }

    operator std::error_code() const noexcept { return code_; }
    bool operator==(const std::error_code& other) const noexcept { return code_ == other; }
    bool operator==(const std::error_condition& other) const noexcept { return code_ == other; }
    bool operator==(CURLcode other) const noexcept { return code_ == make_error_code(other); }

private:
    std::error_code code_;
    std::string message_;
};

template <class T>
using outcome = std::expected<T, error>;

struct header {
    std::string name;
    std::string value;
};

/// Fills the start of the buffer and returns how much that was, or zero at the end. It runs on the
/// goroutine that makes the request, and may wait.
using body_source = std::function<result<std::size_t>(const context&, std::span<char>)>;

/// Runs on the goroutine that makes the request. Callbacks that it installs run on the client's,
/// several at once, and must not wait.
using handle_hook = std::function<void(CURL*)>;

// NOLINTBEGIN(readability-redundant-member-init): any member may be left out
struct client_options {
    /// For all of a fetch(); for open(), and then for each read(). duration::max() is never.
    clock::duration timeout = std::chrono::seconds(30);
    /// For the look-up, the connection and the TLS handshake together.
    clock::duration connect_timeout = std::chrono::seconds(10);
    /// How long connections are kept once no request is running.
    clock::duration idle_timeout = std::chrono::seconds(60);
    /// The most that fetch() keeps, after decompression.
    std::size_t max_body = std::size_t{64} << 20;
    /// With zero, a redirect is returned like any other reply.
    unsigned max_redirects = 10;
    /// Further requests wait their turn. Zero is no limit.
    unsigned max_connections_per_host = 0;
    /// Offers HTTP/2 to https servers. A stream can then run many megabytes ahead of its reader.
    bool http2 = false;
    std::string user_agent = "gort";
    /// A PEM file of the only authorities to trust. By default, the system's.
    std::string ca_file = {};
    /// Sets further options on each request's handle.
    handle_hook configure = {};
};

struct request {
    std::string url = {};
    std::string method = "GET";
    std::vector<header> headers = {};
    std::string body = {};
    /// In place of `body`. With no size, it is sent in chunks.
    body_source source = {};
    std::optional<std::uint64_t> source_size = {};
    /// Lets a POST or PATCH be sent again if a connection that was reused ends with no reply.
    bool repeatable = false;

    // In place of the client's.
    std::optional<clock::duration> timeout = {};
    std::optional<std::size_t> max_body = {};
    std::optional<unsigned> max_redirects = {};

    /// Runs after the client's. What it gives libcurl must last until fetch() has returned, or the
    /// stream has been destroyed.
    handle_hook configure = {};
    /// For curl_easy_getinfo, once libcurl has ended the transfer, well or badly.
    handle_hook inspect = {};
};
// NOLINTEND(readability-redundant-member-init)

struct response_head {
    int status = 0;
    /// Where the last redirect led.
    std::string url;
    std::vector<header> headers;

    [[nodiscard]] bool ok() const noexcept { return status >= 200 && status < 300; }
    /// The first value of that name, in any letter case.
    [[nodiscard]] std::optional<std::string_view> find(std::string_view name) const noexcept;
};

struct response : response_head {
    std::string body;
};

/// A reply whose body is still arriving, no faster than it is read. One goroutine uses it at a
/// time. Destroying it ends the transfer.
class stream {
public:
    stream(stream&& other) noexcept;
    stream& operator=(stream&& other) noexcept;
    ~stream();

    [[nodiscard]] const response_head& head() const noexcept;

    /// The next piece of the body, valid until the next call; empty at the end. After a
    /// cancellation or a timeout it may be called again.
    [[nodiscard]] outcome<std::string_view> read(const context& ctx = {});

private:
    friend class client;
    explicit stream(std::unique_ptr<detail::exchange> started) noexcept;

    std::unique_ptr<detail::exchange> exchange_;
};

/// A cheap shared handle. The last one, or the last stream, closes the connections and ends the
/// client's goroutines.
class client {
public:
    /// Throws std::invalid_argument for a bad option.
    explicit client(client_options options = {});

    [[nodiscard]] outcome<response> fetch(const context& ctx, request wanted) const;
    [[nodiscard]] outcome<response> get(const context& ctx, std::string url) const;
    [[nodiscard]] outcome<response> post(const context& ctx, std::string url,
                                         std::string content_type, std::string body) const;

    /// Returns when the headers have arrived; for 401, 407 and 417, when the body has begun or
    /// ended. The body has no limit.
    [[nodiscard]] outcome<stream> open(const context& ctx, request wanted) const;

private:
    std::shared_ptr<detail::pool> pool_;
};

/// Percent-encodes `text`, to be one segment of a path, or one name or value of a query. No path
/// can hold "." or ".." as text, so a request with the result for either as a segment is refused.
[[nodiscard]] std::string escape(std::string_view text);

} // namespace gort::curl

template <>
struct std::is_error_code_enum<gort::curl::errc> : std::true_type {};
