#include "request_reader.hpp"

#include "text.hpp"

namespace gort::http::detail {
namespace {

constexpr std::size_t longest_chunk_header = 4096;
/// Past this, a new connection is cheaper than reading what nobody wants.
constexpr std::uint64_t most_skipped = std::uint64_t{256} << 10;
/// Smaller reads go through the buffer, to save system calls.
constexpr std::size_t least_direct_read = 4096;

std::size_t size_or_throw(const result<std::size_t>& size, const std::string_view part) {
    if (size) return *size;
    if (size.error() == errc::deadline_exceeded) {
        throw error(408, "the request's " + std::string(part) + " came too slowly");
    }
    throw error(400, "the request's " + std::string(part) + " was cut short");
}

[[noreturn]] void throw_too_long(int status, const std::string& what, std::uint64_t limit) {
    throw error(status, what + " longer than " + std::to_string(limit) + " bytes");
}

} // namespace

result<void> request_reader::await_request(const context& ctx, clock::time_point deadline) {
    parser_.reset();
    input_.unpin();
    recycle(collected_);
    body_ = {};
    for (;;) {
        // Some clients send an empty line after a body.
        const std::string_view unread = input_.unread();
        input_.consume(std::min(unread.find_first_not_of("\r\n"), unread.size()));
        if (has_unread_input()) return {};
        const result<std::size_t> size = stream_.read(ctx, deadline, input_.room());
        if (!size) return std::unexpected(size.error());
        input_.commit(*size);
    }
}

template <class Receive>
std::size_t request_reader::line_end(std::size_t from, std::size_t limit, Receive receive) {
    for (std::size_t searched = from;;) {
        const std::string_view text = input_.unread().substr(0, limit);
        if (const std::size_t at = text.find('\n', searched); at != std::string_view::npos) {
            if (at == from || text[at - 1] != '\r') throw error(400, "a line ends without CR");
            return at + 1;
        }
        if (text.size() == limit) return 0;
        searched = std::max(from, text.size());
        input_.commit(receive(input_.room()));
    }
}

template <class Receive>
std::size_t request_reader::section_end(std::size_t from, std::size_t limit, Receive receive) {
    for (;;) {
        const std::size_t end = line_end(from, limit, receive);
        if (end == 0 || end == from + 2) return end;
        const char first = input_.unread()[from];
        if (first == ' ' || first == '\t') throw error(400, "a header is folded");
        from = end;
    }
}

void request_reader::read_head(std::optional<clock::time_point> deadline) {
    const auto receive = [&](net::mutable_buffer into) {
        if (!deadline) deadline = settings_.header_timeout.after(clock::now());
        return size_or_throw(stream_.read(stream_.raw().alive(), *deadline, into), "head");
    };
    // Another protocol, such as TLS, might never end a line.
    if (!is_token(input_.unread().substr(0, 1))) throw error(400, "this is not an HTTP request");
    const std::size_t limit = settings_.max_header_size;
    const std::size_t first_line = line_end(0, limit, receive);
    if (first_line == 0) throw_too_long(414, "the request line is", limit);
    const std::size_t size = section_end(first_line, limit, receive);
    if (size == 0) throw_too_long(431, "the request's head is", limit);

    input_.pin();
    parser_.parse_head(input_.unread().substr(0, size));
    input_.consume(size);
    body_.limit = settings_.max_body_size;
    body_.announced = body_.left = head().length.value_or(0);
    body_.done = head().length == 0U;
    body_.owes_continue = head().expects_continue && !body_.done;
}

void request_reader::check_body_size() const {
    if (body_.announced > body_.limit) throw_too_long(413, "the request's body is", body_.limit);
}

std::size_t request_reader::read_body(net::mutable_buffer into) {
    if (body_.failure) std::rethrow_exception(body_.failure);
    if (body_.done || into.size() == 0) return 0;
    try {
        return take_body(into);
    } catch (...) {
        body_.failure = std::current_exception();
        throw;
    }
}

std::size_t request_reader::take_body(net::mutable_buffer into) {
    if (body_.left == 0) begin_chunk();
    check_body_size();
    if (body_.done) return 0;

    auto* const first = reinterpret_cast<char*>(into.data());
    std::size_t size = std::min<std::uint64_t>(into.size(), body_.left);
    if (!has_unread_input() && size >= least_direct_read) {
        size = receive_body({first, size});
    } else {
        if (!has_unread_input()) input_.commit(receive_body(input_.room()));
        size = input_.unread().copy(first, size);
        input_.consume(size);
    }
    body_.left -= size;
    if (head().length) {
        body_.done = body_.left == 0;
    } else {
        parser_.pass_chunk_data({first, size});
    }
    return size;
}

void request_reader::begin_chunk() {
    const auto receive = [this](net::mutable_buffer into) { return receive_body(into); };
    std::size_t start = 0;
    if (body_.announced != 0) {
        start = line_end(0, 2, receive);
        if (start == 0) throw error(400, "a chunk is longer than its header says");
    }
    std::size_t end = line_end(start, start + longest_chunk_header, receive);
    if (end == 0) throw_too_long(400, "a chunk's header is", longest_chunk_header);
    // Or else extensions could make a small body cost as much as a huge one.
    body_.framing += end;
    if (body_.framing / 8 > longest_chunk_header + body_.announced) {
        throw error(400, "the chunks' headers are too long for their data");
    }

    body_.left = parser_.parse_chunk_header(input_.unread().substr(0, end));
    body_.announced += std::min(body_.left, UINT64_MAX - body_.announced);
    if (body_.left == 0) {
        end = section_end(end, end + settings_.max_header_size, receive);
        if (end == 0) throw_too_long(431, "the trailers are", settings_.max_header_size);
        parser_.parse_last_chunk(input_.unread().substr(0, end));
        body_.done = true;
    }
    input_.consume(end);
}

std::size_t request_reader::receive_body(net::mutable_buffer into) {
    if (!body_.response_begun && std::exchange(body_.owes_continue, false)) {
        net::const_buffer go_on = "HTTP/1.1 100 Continue\r\n\r\n";
        static_cast<void>(stream_.write({&go_on, 1})); // if this fails, so does the read
    }
    const clock::time_point start = clock::now();
    const interval patience = settings_.stall_timeout.length() - body_.waited;
    const std::size_t size =
        size_or_throw(stream_.read(stream_.raw().alive(), patience.after(start), into), "body");
    body_.waited += clock::now() - start;
    body_.progress += size;
    if (body_.progress >= least_progress) {
        body_.progress = 0;
        body_.waited = {};
    }
    return size;
}

std::string_view request_reader::whole_body() {
    if (body_.whole) return *body_.whole;
    // Nothing more will be received for this request, so the bytes can stay where they are.
    if (head().length && body_.left <= input_.unread().size() && !body_.failure &&
        body_.announced <= body_.limit) {
        body_.whole = input_.unread().substr(0, body_.left);
        input_.consume(std::exchange(body_.left, 0));
        body_.done = true;
        return *body_.whole;
    }
    // It grows with what arrives, not with what is promised.
    std::size_t size = 0;
    do {
        if (size == collected_.size()) {
            const std::uint64_t step = std::max(size, least_direct_read);
            collected_.resize(size + (head().length ? std::min(step, body_.left) : step));
        }
        size += read_body(net::mutable_buffer(collected_).after(size));
    } while (!body_.done);
    return body_.whole.emplace(collected_.data(), size);
}

bool request_reader::note_response_begun() noexcept {
    body_.response_begun = true;
    return body_.done ||
           (!body_.failure && !body_.owes_continue && head().length && body_.left <= most_skipped);
}

bool request_reader::skip_body() {
    if (body_.done) return true;
    body_.limit = UINT64_MAX;
    try {
        whole_body();
        return true;
    } catch (const error&) {
        return false;
    }
}

} // namespace gort::http::detail
