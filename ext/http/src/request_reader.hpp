// Reads one connection's requests, within the limits. What is wrong with one is thrown as an
// http::error, and the connection can then carry no other.
#pragma once

#include "input_buffer.hpp"
#include "parser.hpp"
#include "transport.hpp"

#include <exception>

namespace gort::http::detail {

class request_reader {
public:
    request_reader(transport& stream, const options& settings)
        : stream_(stream), settings_(settings) {}

    /// Forgets the last request, and waits for the first byte of the next.
    result<void> await_request(const context& ctx, clock::time_point deadline);
    /// With no deadline, options::header_timeout starts now.
    void read_head(std::optional<clock::time_point> deadline);

    [[nodiscard]] const request_head& head() const noexcept { return parser_.head(); }
    [[nodiscard]] const std::vector<field>& fields() const noexcept { return parser_.fields(); }

    void set_body_limit(std::uint64_t bytes) noexcept { body_.limit = bytes; }
    std::size_t read_body(net::mutable_buffer into);
    std::string_view whole_body();

    /// The client has said that this request is its last, and all of it has been read.
    [[nodiscard]] bool is_exhausted() const noexcept {
        return !head().keep_alive && body_.done && !has_unread_input();
    }

    /// No interim response may follow. Returns whether skip_body() is worth its while.
    bool note_response_begun() noexcept;
    /// Discards the rest of the body. False if the next request cannot be reached.
    bool skip_body();

private:
    struct body_state {
        std::uint64_t limit = 0;
        std::uint64_t announced = 0; // by Content-Length, or by the chunks so far
        std::uint64_t left = 0;      // of those
        std::uint64_t framing = 0;   // bytes of chunk headers
        std::size_t progress = 0;    // since `waited` was last zero
        clock::duration waited{};
        bool done = false;
        bool owes_continue = false;
        bool response_begun = false;
        std::optional<std::string_view> whole;
        std::exception_ptr failure;
    };

    [[nodiscard]] bool has_unread_input() const noexcept { return !input_.unread().empty(); }

    /// Where the line that starts at `from` in the unread input ends; zero if not within `limit`.
    template <class Receive>
    std::size_t line_end(std::size_t from, std::size_t limit, Receive receive);
    /// The same for the first empty line.
    template <class Receive>
    std::size_t section_end(std::size_t from, std::size_t limit, Receive receive);

    void check_body_size() const;
    std::size_t take_body(net::mutable_buffer into);
    void begin_chunk();
    std::size_t receive_body(net::mutable_buffer into);

    transport& stream_;
    const options& settings_;
    input_buffer input_;
    parser parser_;
    body_state body_;
    std::string collected_;
};

} // namespace gort::http::detail
