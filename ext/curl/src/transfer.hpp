// One request as libcurl sees it: its callbacks, and the mailbox between them and the caller.
//
// From the driver's begin() to its end() the handle is the driver's; at other times, the caller's.
// Callbacks never wait, since that could change their thread in the middle of a call of OpenSSL.
#pragma once

#include "easy_handle.hpp"
#include "lookup_limiter.hpp"

#include <gort/chan.hpp>

#include <array>
#include <mutex>
#include <optional>

namespace gort::curl::detail {

struct mailbox {
    std::mutex lock; // not gort's, so that taking it is no wait
    /// Rung after each change that the caller may be waiting for.
    chan<unit> bell{1};

    bool has_head = false; // from then on the head does not change
    std::string received;
    std::string to_send;
    std::size_t sent = 0;     // of to_send
    bool wants_input = false; // the source is left alone until there is a connection
    bool all_supplied = false;
    bool paused = false; // libcurl waits for room or for input

    bool ended = false;
    bool begins_again = false; // with a permit; it has ended with nothing sent
    std::optional<error> failure;
};

class transfer {
public:
    /// How far a stream runs ahead of its reader, and how much a source is asked for.
    static constexpr std::size_t window = std::size_t{64} << 10;

    transfer(request asked, bool streamed, lookup_limiter& lookups) noexcept
        : wanted(std::move(asked)), streamed_(streamed), lookups_(lookups) {}

    [[nodiscard]] outcome<void> prepare(const client_options& options);
    [[nodiscard]] easy_handle& handle() noexcept { return *handle_; } // NOLINT(*-optional-access)
    /// After the end. The driver may be the last to hold the transfer, and must run no destructor
    /// of the user's: that of a stream would wait for it.
    void drop_callers_functions() noexcept;

    // For the driver.
    void begin() noexcept;
    /// Gives up a permit that the first step has shown to be needless.
    void after_first_step() noexcept;
    [[nodiscard]] CURLcode resume() noexcept;
    /// Overrides the code that end() is given.
    void fail(std::error_code cause) noexcept { cause_ = cause; }
    /// True if the caller has been let go while the look-up runs on, holding its permit.
    [[nodiscard]] bool linger();
    void end(CURLcode code);

    request wanted;
    mailbox mail;
    response_head head;
    std::optional<lookup_limiter::permit> permit;

private:
    template <auto Member, auto Failure, class... Arguments>
    static auto guarded(void* self, Arguments... arguments) noexcept -> decltype(Failure);
    void install_callbacks();

    bool on_lookup();
    bool on_socket();
    bool on_request();
    std::size_t on_header(std::string_view line);
    std::size_t on_body(std::string_view bytes);
    std::size_t on_input(std::span<char> buffer);

    void note_turn() noexcept;
    [[nodiscard]] bool timed_out_in_queue(CURLcode code) const noexcept;
    void publish_head();
    [[nodiscard]] bool announces_too_much();
    [[nodiscard]] std::optional<error> failure_for(CURLcode code);
    void ring() const { static_cast<void>(mail.bell.try_send(unit{})); }

    const bool streamed_;
    lookup_limiter& lookups_;
    std::size_t max_body_ = 0;
    clock::duration longest_queueing_ = clock::duration::max();
    std::array<char, CURL_ERROR_SIZE> detail_{};
    std::optional<easy_handle> handle_; // after all that it points to

    // The driver's.
    std::error_code cause_;
    clock::time_point begun_at_;
    std::optional<clock::time_point> turn_came_at_; // to make a connection
    std::size_t header_bytes_ = 0;
    std::size_t header_lines_ = 0;
    bool looking_up_ = false;
    bool refused_lookup_ = false;
    bool has_connected_ = false;
    bool has_asked_ = false;
    bool unanswered_ = false;
    bool head_published_ = false;
    bool holding_back_ = false; // libcurl keeps what arrives, until resume()
    bool resuming_ = false;
    bool lingering_ = false;
};

} // namespace gort::curl::detail
