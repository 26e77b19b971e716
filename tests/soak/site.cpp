#include "site.hpp"

#include <array>

namespace soak {
namespace {

void check_letters(http::request& asked, http::response& answer) {
    std::array<char, 5000> room;
    int total = 0;
    while (const std::size_t size = asked.read(room)) {
        total += static_cast<int>(size);
        require(letters(total).ends_with(std::string_view(room.data(), size)));
    }
    answer.send(std::to_string(total));
}

void stream_letters(http::request& asked, http::response& answer) {
    const std::string_view text = letters(std::stoi(std::string(asked.param("size"))));
    const std::size_t piece = std::stoul(asked.query("piece").value_or("1"));
    for (std::size_t sent = 0; sent < text.size(); sent += piece) {
        if (!answer.write(text.substr(sent, piece)) || !answer.flush()) return;
    }
}

} // namespace

site::site()
    : settings{.header_timeout = hang_limit,
               .idle_timeout = hang_limit,
               .stall_timeout = hang_limit,
               .shutdown_timeout = hang_limit,
               .log = [this](std::string_view line) {
                   if (!line.contains("planned")) fail(line);
                   --unlogged_;
               }} {
    using http::request;
    using http::response;
    http::router routes;
    routes.post("/echo", [](request& asked, response& answer) { answer.send(asked.body()); });
    routes.post("/check", check_letters);
    routes.get("/text/{size}", stream_letters);
    routes.get("/moved", [](request&, response& answer) {
        answer.set_status(302).set_header("Location", "/text/9");
    });
    routes.get("/endless", [](request&, response& answer) {
        while (answer.write(letters(1 << 14))) {
        }
    });
    routes.get("/hang", [](request& asked, response& answer) {
        asked.context().done().recv();
        answer.send("released");
    });
    routes.get("/refuse", [](request&, response&) { throw http::error(418, "refused"); });
    routes.get("/fail", [this](request&, response&) {
        ++unlogged_;
        throw std::range_error("planned");
    });
    pages = http::refusing_domains([this, routes](request& asked, response& answer) {
        struct counted {
            std::atomic<int>& ended;
            ~counted() { ++ended; }
        } const on_any_exit{ended_};
        ++begun;
        require(asked.is_tls() == static_cast<bool>(settings.tls));
        routes(asked, answer);
    });
}

site::~site() {
    require(begun == ended_ && unlogged_ == 0);
}

void send_request(const net::connection& server, const std::string& method_and_target,
                  std::string_view body) {
    const std::string head = method_and_target + " HTTP/1.1\r\nHost: localhost\r\n" +
                             "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n";
    got(server.write_vectored(std::array<net::const_buffer, 2>{head, body}));
}

page read_page(net::reader& input) {
    constexpr std::string_view length = "\r\nContent-Length: ";
    const std::string head(got(input.read_until("\r\n\r\n")));
    if (!head.starts_with("HTTP/1.1 ") || !head.contains(length)) fail(head);
    page answer{std::stoi(head.substr(head.find(' '))),
                std::string(std::stoul(head.substr(head.find(length) + length.size())), '\0')};
    got(input.read_exactly(answer.body));
    return answer;
}

} // namespace soak
