// Frames and sends one connection's responses.
//
// The head is held back until the body is complete, outgrows the buffer or is flushed. So a short
// response has a Content-Length, goes out in one system call, and can be replaced by an error.
#pragma once

#include "request_reader.hpp"
#include "transport.hpp"

#include <atomic>
#include <ctime>

namespace gort::http::detail {

class response_writer {
public:
    /// Responses close the connection once `stopping` is done, and while `crowded` is set.
    response_writer(transport& stream, request_reader& asked, const context& stopping,
                    const std::atomic<bool>& crowded)
        : stream_(stream), asked_(asked), stopping_(stopping), crowded_(crowded) {}

    /// Forgets the response.
    void reset() noexcept;

    [[nodiscard]] int status() const noexcept { return state_.status; }
    void set_status(int status);
    void put_header(std::string_view name, std::string_view value, bool replace);

    result<void> write(std::string_view bytes);
    result<void> flush();
    result<void> finish(std::string_view bytes);
    /// Replaces a response that has not begun.
    void refuse(const error& reason, bool close);

    [[nodiscard]] bool has_begun() const noexcept { return state_.body != framing::undecided; }
    [[nodiscard]] bool is_finished() const noexcept { return state_.finished; }
    [[nodiscard]] bool has_failed() const noexcept { return static_cast<bool>(state_.failure); }
    [[nodiscard]] bool keeps_alive() const noexcept { return !state_.close; }
    /// Whether only the end of the stream marks the end of the body.
    [[nodiscard]] bool ends_by_closing() const noexcept { return state_.body == framing::closing; }

private:
    enum class framing : std::uint8_t { undecided, no_body, length, chunked, closing };

    struct response_state {
        int status = 200;
        framing body = framing::undecided;
        std::optional<std::uint64_t> declared; // by the handler's Content-Length
        std::uint64_t sent = 0;                // of the body
        bool has_type = false;
        bool has_date = false;
        bool close = false;
        bool finished = false;
        std::error_code failure;
    };

    void check_not_begun() const;
    void check_length(std::size_t more, bool last) const;
    [[nodiscard]] bool allows_body() const noexcept;
    void remove_header(std::string_view name);
    result<void> emit(std::string_view bytes, bool last);
    void compose_head(std::optional<std::uint64_t> whole_size);
    void compose_framing(std::optional<std::uint64_t> whole_size);

    transport& stream_;
    request_reader& asked_;
    const context& stopping_;
    const std::atomic<bool>& crowded_;
    response_state state_;
    std::string headers_; // the handler's, as lines
    std::string gathered_;
    std::string out_;
    std::string date_line_;
    std::time_t date_ = -1;
};

} // namespace gort::http::detail
