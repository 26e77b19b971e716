#include "response_writer.hpp"

#include "text.hpp"

#include <array>
#include <chrono>
#include <cstdio>
#include <stdexcept>

namespace gort::http::detail {
namespace {

constexpr std::size_t most_gathered = std::size_t{16} << 10;
/// Copying this much costs less than handing the kernel several pieces.
constexpr std::size_t most_copied = 2048;

// Not gmtime_r, which takes one lock for the whole process, and counts leap seconds if TZ does.
std::string date_line_at(std::time_t now) {
    static constexpr std::array weekdays{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
    static constexpr std::array months{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                       "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    const std::chrono::sys_seconds moment{std::chrono::seconds(now)};
    const auto day = std::chrono::floor<std::chrono::days>(moment);
    const std::chrono::year_month_day date(day);
    const auto second = static_cast<int>((moment - day).count());
    std::array<char, 80> line;
    std::snprintf(line.data(), line.size(), "Date: %s, %02u %s %d %02d:%02d:%02d GMT\r\n",
                  weekdays[std::chrono::weekday(day).c_encoding()], unsigned{date.day()},
                  months[unsigned{date.month()} - 1], int{date.year()}, second / 3600,
                  second / 60 % 60, second % 60);
    return line.data();
}

void check_header(std::string_view name, std::string_view value) {
    if (!is_token(name)) throw std::invalid_argument("gort: a header's name is not a token");
    if (!is_header_value(value)) {
        throw std::invalid_argument("gort: the value of the header " + std::string(name) +
                                    " has a control character");
    }
    if (same_in_any_case(name, "Transfer-Encoding")) {
        throw std::invalid_argument("gort: Transfer-Encoding is the server's to set");
    }
}

} // namespace

void response_writer::reset() noexcept {
    state_ = {};
    recycle(headers_);
    recycle(gathered_);
    recycle(out_);
}

void response_writer::check_not_begun() const {
    if (has_begun()) throw std::logic_error("gort: the response's head has been sent already");
}

void response_writer::set_status(int status) {
    check_not_begun();
    if (status < 200 || status > 599) {
        throw std::invalid_argument("gort: the status " + std::to_string(status) +
                                    " is not from 200 to 599");
    }
    state_.status = status;
}

void response_writer::put_header(std::string_view name, std::string_view value, bool replace) {
    check_not_begun();
    check_header(name, value);
    if (same_in_any_case(name, "Content-Length")) {
        const std::optional<std::uint64_t> length = to_number(value);
        if (!length) throw std::invalid_argument("gort: Content-Length is not a number");
        state_.declared = length;
    } else if (same_in_any_case(name, "Connection")) {
        state_.close = same_in_any_case(value, "close");
    } else {
        state_.has_type |= same_in_any_case(name, "Content-Type");
        state_.has_date |= same_in_any_case(name, "Date");
        if (replace) remove_header(name);
        headers_.append(name).append(": ").append(value).append("\r\n");
    }
}

void response_writer::remove_header(std::string_view name) {
    for (std::size_t at = 0; at < headers_.size();) {
        const std::size_t size = headers_.find('\n', at) + 1 - at;
        std::string_view line = std::string_view(headers_).substr(at, size);
        if (same_in_any_case(take_until(line, ':'), name)) {
            headers_.erase(at, size);
        } else {
            at += size;
        }
    }
}

bool response_writer::allows_body() const noexcept {
    const int status = state_.status;
    return status != 204 && status != 205 && status != 304 && asked_.head().method != "HEAD";
}

void response_writer::check_length(std::size_t more, bool last) const {
    if (state_.finished) throw std::logic_error("gort: the response has been sent already");
    if (!state_.declared || state_.failure || !allows_body()) return;
    const std::uint64_t size = state_.sent + gathered_.size() + more;
    if (size > *state_.declared || (last && size < *state_.declared)) {
        throw std::logic_error("gort: the body has " + std::to_string(size) +
                               " bytes, but Content-Length is " + std::to_string(*state_.declared));
    }
}

result<void> response_writer::write(std::string_view bytes) {
    check_length(bytes.size(), false);
    if (state_.failure) return std::unexpected(state_.failure);
    // Nothing else would stop a handler that streams for ever.
    if (state_.body == framing::no_body) return std::unexpected(errc::closed);
    if (gathered_.size() + bytes.size() > most_gathered) return emit(bytes, false);
    gathered_.append(bytes);
    return {};
}

result<void> response_writer::flush() {
    if (!state_.finished) check_length(0, false);
    return emit({}, false);
}

result<void> response_writer::finish(std::string_view bytes) {
    check_length(bytes.size(), true);
    const result<void> sent = emit(bytes, true);
    state_.finished = true;
    return sent;
}

void response_writer::refuse(const error& reason, bool close) {
    const bool was_closing = state_.close;
    reset();
    state_.status = reason.status();
    state_.close = close || was_closing;
    put_header("X-Content-Type-Options", "nosniff", false);
    static_cast<void>(finish(std::string(reason.what()) + '\n'));
}

result<void> response_writer::emit(std::string_view bytes, bool last) {
    if (state_.failure) return std::unexpected(state_.failure);
    std::size_t size = gathered_.size() + bytes.size();
    out_.clear();
    if (!has_begun()) compose_head(last ? std::optional(size) : std::nullopt);
    if (state_.body == framing::no_body) {
        gathered_.clear();
        bytes = {};
        size = 0;
    }
    std::string_view ending;
    if (state_.body == framing::chunked) {
        ending = last ? "\r\n0\r\n\r\n" : "\r\n";
        if (size == 0) {
            ending.remove_prefix(2);
        } else {
            append_number(out_, size, 16);
            out_.append("\r\n");
        }
    }

    const bool joined = size <= most_copied;
    if (joined) out_.append(gathered_).append(bytes).append(ending);
    if (joined && out_.empty()) {
        // The close stands for the last chunk, and so must fail where writing that would.
        if (ends_by_closing()) state_.failure = stream_.raw().alive().err();
        if (state_.failure) return std::unexpected(state_.failure);
        return {};
    }
    std::array<net::const_buffer, 4> pieces{out_, gathered_, bytes, ending};
    const result<void> sent = stream_.write(std::span(pieces).first(joined ? 1 : pieces.size()));
    gathered_.clear();
    state_.sent += size;
    if (!sent) state_.failure = sent.error();
    return sent;
}

void response_writer::compose_head(std::optional<std::uint64_t> whole_size) {
    out_.append("HTTP/1.1 ");
    append_number(out_, static_cast<std::uint64_t>(state_.status));
    out_.append(" ").append(reason_phrase(state_.status)).append("\r\n").append(headers_);
    if (!state_.has_date) {
        const std::time_t now = std::time(nullptr);
        if (std::exchange(date_, now) != now) date_line_ = date_line_at(now);
        out_.append(date_line_);
    }
    compose_framing(whole_size);

    const bool can_reach_next = asked_.note_response_begun();
    state_.close = state_.close || !can_reach_next || !asked_.head().keep_alive ||
                   ends_by_closing() || stopping_.err() || crowded_.load(std::memory_order_relaxed);
    if (state_.close) {
        out_.append("Connection: close\r\n");
    } else if (asked_.head().is_http_1_0) {
        out_.append("Connection: keep-alive\r\n");
    }
    out_.append("\r\n");
}

void response_writer::compose_framing(std::optional<std::uint64_t> whole_size) {
    std::optional<std::uint64_t> length = state_.declared ? state_.declared : whole_size;
    if (state_.status == 204 || state_.status == 304) {
        state_.body = framing::no_body;
        return;
    }
    if (state_.status == 205) length = 0;
    if (length != 0U && !state_.has_type)
        out_.append("Content-Type: text/plain; charset=utf-8\r\n");

    if (!allows_body()) {
        state_.body = framing::no_body;
        // A handler that skips the body for HEAD has not said that a GET's would be empty.
        if (length == 0U && !state_.declared && state_.status != 205) return;
    } else if (length) {
        state_.body = framing::length;
    } else if (asked_.head().is_http_1_0) {
        state_.body = framing::closing;
    } else {
        state_.body = framing::chunked;
        out_.append("Transfer-Encoding: chunked\r\n");
    }
    if (length) {
        out_.append("Content-Length: ");
        append_number(out_, *length);
        out_.append("\r\n");
    }
}

} // namespace gort::http::detail
