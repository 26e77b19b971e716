// The client's side of the HTTP tests, which is text in and text out.
#pragma once

#include <gort/gort.hpp>
#include <gort/http.hpp>
#include <gort/net.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gort::test {

/// A request's head. `headers` is whole lines.
std::string head_of(std::string_view method, std::string_view target,
                    std::string_view headers = "");
inline std::string get_of(std::string_view target, std::string_view headers = "") {
    return head_of("GET", target, headers);
}
std::string post_of(std::string_view body, std::string_view target = "/");
inline std::string chunked_post(const std::string& chunks) {
    return head_of("POST", "/", "Transfer-Encoding: chunked\r\n") + chunks;
}

/// Text in which a misplaced piece would show.
std::string varied_text(std::size_t size);

void echo_body(http::request& request, http::response& response);

struct reply {
    int status = 0;
    std::string head;
    std::string body; // without its framing
    bool closes = false;
};

/// Leaves out interim responses. Throws std::runtime_error unless `output` is whole responses, each
/// with a body of stated length or in chunks, and with none after one that closes.
std::vector<reply> replies_in(std::string_view output);

std::string without_dates(std::string_view output);

void send_text(const net::connection& server, std::string_view text);
/// Both stop at the end of the stream, or at an error.
std::string read_through(const net::connection& server, std::string_view ending);
std::string read_to_end(const net::connection& server);

/// Simulates a connection that sends `input`, split as the seed decides, and then no more. Returns
/// the output, without dates.
std::string converse(const http::handler& answer, std::string_view input,
                     const http::options& settings = {}, std::uint64_t seed = 1);

/// The only reply to `input`.
reply ask(const http::handler& answer, std::string_view input, const http::options& settings = {});

/// Serves on loopback or, in a simulation, on connections in memory.
class running_server {
public:
    explicit running_server(http::handler answer, http::options settings = {});
    running_server(const running_server&) = delete;
    running_server& operator=(const running_server&) = delete;
    ~running_server() { stop(); }

    [[nodiscard]] net::connection connect();
    [[nodiscard]] const net::listener& door() const noexcept { return door_; }
    void stop() const { running_.cancel(); }
    /// What serve() returned.
    [[nodiscard]] std::error_code join();

private:
    http::handler answer_;
    http::options settings_;
    net::listener door_;
    cancel_scope running_ = with_cancel({});
    std::error_code outcome_;
    wait_group serving_;
};

/// Throws std::runtime_error if the server mishandles `input`.
void check_any_input(std::string_view input);

} // namespace gort::test
