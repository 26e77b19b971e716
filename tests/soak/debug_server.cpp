// Every page of the debug server at once, and clients that hang up on the slow ones.
#include "site.hpp"

#include <gort/debug_server.hpp>

#include <array>

namespace soak {
namespace {

count debug_pages(dice& random) {
    struct wanted {
        std::string_view target;
        std::string_view holds;
    };
    static constexpr auto pages = std::to_array<wanted>({
        {"/metrics", "\ngort_procs "},
        {"/healthz", "ok"},
        {"/debug/goroutines", "goroutine"},
        {"/debug/pprof/goroutine", "\x1f\x8b"},
        {"/debug/flight", "GORT"},
        {"/debug/pprof/profile?seconds=", "\x1f\x8b"},
        {"/debug/pprof/block?seconds=", "\x1f\x8b"},
        {"/debug/trace?seconds=", "GORT"},
    });
    const flight_recorder recent({.max_bytes = 1 << 20});
    const debug_server server("127.0.0.1:0", {.flight = &recent});
    in_parallel(random, pages.size(), [&](int index, dice& own) {
        const wanted& one = pages[static_cast<std::size_t>(index)];
        const net::connection line = got(net::dial(net::tcp, server.address().to_string()));
        const std::string request = "GET " + std::string(one.target);
        const bool is_timed = request.ends_with('=');
        if (is_timed && roll(own, 4) == 0) {
            send_request(line, request + "3600");
            sleep_for(a_moment(own));
            return;
        }
        send_request(line, is_timed ? request + "0.005" : request);
        net::reader input(line);
        const page answer = read_page(input);
        if (answer.status != 200 || !answer.body.contains(one.holds))
            fail(request + ": " + answer.body);
    });
    return std::ssize(pages);
}

const enrolment of_debug_server{{"debug pages", debug_pages, 16, &instruments}};

} // namespace
} // namespace soak
