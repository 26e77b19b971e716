#include "client.hpp"

#include <array>
#include <stdexcept>

namespace gort::test {
namespace {

std::string take_bytes(std::string_view& text, std::size_t count) {
    if (count > text.size()) throw std::runtime_error("a response is cut short");
    const std::string_view taken = text.substr(0, count);
    text.remove_prefix(count);
    return std::string(taken);
}

std::string take_through(std::string_view& text, std::string_view ending) {
    const std::size_t at = text.find(ending);
    return take_bytes(text, at == text.npos ? at : at + ending.size());
}

std::string take_chunks(std::string_view& text) {
    for (std::string body;;) {
        const std::size_t size = std::stoul(take_through(text, "\r\n"), nullptr, 16);
        body += take_bytes(text, size);
        if (take_bytes(text, 2) != "\r\n") throw std::runtime_error("a chunk is too long");
        if (size == 0) return body;
    }
}

} // namespace

std::string head_of(std::string_view method, std::string_view target, std::string_view headers) {
    std::string text(method);
    return text.append(" ").append(target).append(" HTTP/1.1\r\nHost: h\r\n").append(headers) +
           "\r\n";
}

std::string post_of(std::string_view body, std::string_view target) {
    return head_of("POST", target, "Content-Length: " + std::to_string(body.size()) + "\r\n")
        .append(body);
}

std::string varied_text(std::size_t size) {
    std::string text;
    while (text.size() < size)
        text.append(std::to_string(text.size())).append(" is how far this is; ");
    return text.substr(0, size);
}

void echo_body(http::request& request, http::response& response) {
    response.send(request.body());
}

std::vector<reply> replies_in(std::string_view output) {
    constexpr std::string_view length = "\r\nContent-Length: ";
    std::vector<reply> all;
    while (!output.empty()) {
        if (!all.empty() && all.back().closes) throw std::runtime_error("output follows a close");
        reply next;
        next.head = take_through(output, "\r\n\r\n");
        if (!next.head.starts_with("HTTP/1.1 "))
            throw std::runtime_error("no status: " + next.head);
        next.status = std::stoi(next.head.substr(9));
        next.closes = next.head.contains("\r\nConnection: close\r\n");
        if (const std::size_t at = next.head.find(length); at != next.head.npos) {
            next.body = take_bytes(output, std::stoul(next.head.substr(at + length.size())));
        } else if (next.head.contains("\r\nTransfer-Encoding: chunked\r\n")) {
            next.body = take_chunks(output);
        }
        if (next.status >= 200) all.push_back(std::move(next));
    }
    return all;
}

std::string without_dates(std::string_view output) {
    constexpr std::size_t size = std::string_view("\r\nDate: Sun, 06 Nov 1994 08:49:37 GMT").size();
    std::string kept;
    for (std::size_t at = 0; (at = output.find("\r\nDate: ")) != output.npos;) {
        const bool is_date = output.substr(at, size).ends_with(" GMT");
        kept += output.substr(0, is_date ? at : at + 1);
        output.remove_prefix(std::min(output.size(), at + (is_date ? size : 1)));
    }
    return kept.append(output);
}

void send_text(const net::connection& server, std::string_view text) {
    if (const auto sent = server.write(text); !sent)
        throw std::runtime_error(sent.error().message());
}

std::string read_through(const net::connection& server, std::string_view ending) {
    std::string text;
    for (char next = 0; !text.ends_with(ending) && server.read({&next, 1});) text += next;
    return text;
}

std::string read_to_end(const net::connection& server) {
    std::string text;
    std::array<char, 16384> bytes;
    while (const auto size = server.read(bytes)) text.append(bytes.data(), *size);
    return text;
}

std::string converse(const http::handler& answer, std::string_view input,
                     const http::options& settings, std::uint64_t seed) {
    return without_dates(simulate({.seed = seed}, [&] {
        running_server server(answer, settings);
        const net::connection link = server.connect();
        wait_group sender;
        sender.go([&] {
            // The server may hang up first.
            if (link.write(input)) static_cast<void>(link.close_write());
        });
        return read_to_end(link);
    }));
}

reply ask(const http::handler& answer, std::string_view input, const http::options& settings) {
    const std::string output = converse(answer, input, settings);
    const std::vector<reply> all = replies_in(output);
    if (all.size() != 1) throw std::runtime_error("expected one reply, but got: " + output);
    return all.front();
}

running_server::running_server(http::handler answer, http::options settings)
    : answer_(std::move(answer)), settings_(std::move(settings)) {
    if (in_simulation()) return;
    door_ = net::listen(net::tcp, "127.0.0.1:0").value();
    serving_.go([this] {
        if (const auto done = http::serve(running_, door_, answer_, settings_); !done)
            outcome_ = done.error();
    });
}

net::connection running_server::connect() {
    if (door_) return net::dial(net::tcp, door_.local_address().to_string()).value();
    auto ends = net::memory_pair();
    serving_.go([this, client = std::move(ends.second)] {
        if (const auto done = http::serve(running_, client, answer_, settings_); !done)
            outcome_ = done.error();
    });
    return std::move(ends.first);
}

std::error_code running_server::join() {
    serving_.wait();
    return outcome_;
}

} // namespace gort::test
