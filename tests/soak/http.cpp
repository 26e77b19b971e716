// The HTTP server, with clients that libcurl would not be.
#include "site.hpp"

namespace soak {
namespace {

count pipelined_requests(dice& random) {
    const site server;
    const auto ends = any_stream(random);
    std::vector<std::string_view> bodies(static_cast<std::size_t>(any_size(random, 6)));
    for (std::string_view& body : bodies) body = letters(any_size(random, 17));
    wait_group group;
    group.go([&] { got(http::serve({}, ends.second, server.pages, server.settings)); });
    group.go([&] {
        for (const std::string_view body : bodies) send_request(ends.first, "POST /echo", body);
        send_request(ends.first, "GET /nowhere");
    });
    net::reader input(ends.first);
    for (const std::string_view body : bodies) require(read_page(input).body == body);
    require(read_page(input).status == 404);
    ends.first.close();
    group.wait();
    require(server.begun == std::ssize(bodies) + 1);
    return server.begun;
}

/// Each of the server's timeouts frees it from a client that stays connected.
count stubborn_clients(dice& random) {
    site server;
    const auto ends = roll(random, 2) == 0 ? net::memory_pair() : got(net::connected_pair());
    const cancel_scope running = with_cancel({});
    const int way = roll(random, 5);
    if (way == 0) {
        server.settings.header_timeout = a_moment(random);
        got(ends.first.write("GET /unfinis"));
    } else if (way == 1) {
        server.settings.stall_timeout = a_moment(random);
        send_request(ends.first, "GET /endless");
    } else if (way == 2) {
        server.settings.stall_timeout = a_moment(random);
        got(ends.first.write("POST /echo HTTP/1.0\r\nContent-Length: 9\r\n\r\nshort"));
    } else {
        (way == 3 ? server.settings.handler_timeout : server.settings.shutdown_timeout) =
            a_moment(random);
        server.settings.idle_timeout = a_moment(random);
        send_request(ends.first, "GET /hang");
    }
    wait_group group;
    group.go([&] {
        const result<void> outcome =
            http::serve(running, ends.second, server.pages, server.settings);
        require(way == 4 ? !outcome && outcome.error() == errc::deadline_exceeded : !!outcome);
    });
    if (way == 0 || way == 2) {
        for (std::string refusal(500, '\0'); ends.first.read(refusal);) {
        }
        ends.first.close(); // or the server would linger
    } else if (way == 3) {
        net::reader input(ends.first);
        require(read_page(input).body == "released");
    } else if (way == 4) {
        while (server.begun == 0) sleep_for(100us);
        running.cancel();
    }
    group.wait();
    require(server.begun == (way == 0 ? 0 : 1));
    return 1;
}

const enrolment of_http{
    {"pipelined requests", pipelined_requests},
    {"stubborn clients", stubborn_clients},
};

} // namespace
} // namespace soak
