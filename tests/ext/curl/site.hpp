// A server on loopback that sends whatever bytes a test tells it to.
#pragma once

#include "support/support.hpp"

#include <gort/curl.hpp>
#include <gort/net.hpp>

namespace gort::test {

struct visit {
    std::string head; ///< The request line and the headers, as they were sent.
    std::string path;
    std::string body;
    net::connection peer;
    context closing; ///< Done when the site is destroyed.

    /// False if the client has gone.
    bool send(std::string_view bytes) const; // NOLINT(modernize-use-nodiscard): seldom matters
    void reply(std::string_view content, int status = 200, const std::string& headers = "") const;
    void redirect(int status, const std::string& location) const;
    void await_hang_up() const;
};

class site {
public:
    explicit site(std::function<void(const visit&)> handler);
    site(const site&) = delete;
    site& operator=(const site&) = delete;
    ~site();

    [[nodiscard]] std::string port() const { return std::to_string(door_.local_address().port()); }
    [[nodiscard]] std::string url(const std::string& path = "/") const {
        return "http://127.0.0.1:" + port() + path;
    }

    std::atomic<int> connections{0};
    std::atomic<int> requests{0};

private:
    void serve(const net::connection& peer);

    std::function<void(const visit&)> handler_;
    net::listener door_;
    cancel_scope closing_ = with_cancel({});
    wait_group running_;
};

/// Replies with the request.
void echo_request(const visit& asked);

/// A client that uses no proxy, whatever the environment says.
[[nodiscard]] curl::client local_client(curl::client_options options = {});

[[nodiscard]] std::string gzipped(std::string_view text);

/// The body, or else the error's message.
[[nodiscard]] std::string text_of(const curl::outcome<curl::response>& got);

template <class T>
[[nodiscard]] std::error_code code_of(const curl::outcome<T>& got) {
    return got ? std::error_code() : got.error().code();
}

} // namespace gort::test
