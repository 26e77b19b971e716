#include <gort/debug_server.hpp>

#include <gort/http/request.hpp>
#include <gort/http/server.hpp>
#include <gort/net/listener.hpp>

#include <strings.h>

#include <cstdio>
#include <system_error>
#include <utility>

namespace gort {
namespace {

bool is_loopback(const net::address& where) {
    return where.host().starts_with("127.") || where.host() == "::1";
}

/// Whether a Host header is one that no outsider's name server decides.
bool names_no_domain(std::string_view host) {
    const std::size_t colon = host.rfind(':');
    const std::string name(host.ends_with(']') ? host : host.substr(0, colon));
    return name.empty() || strcasecmp(name.c_str(), "localhost") == 0 ||
           net::address::parse(name + ":1").has_value();
}

/// A web page can point its own domain at 127.0.0.1, and then read what a browser fetches there.
http::handler refusing_domains(http::handler pages) {
    return [pages = std::move(pages)](http::request& asked, http::response& answer) {
        if (!names_no_domain(asked.host())) {
            throw http::error(421,
                              "on loopback, ask for this server as localhost or by its address");
        }
        pages(asked, answer);
    };
}

} // namespace

debug_server::debug_server(std::string_view where, debug_options options) {
    const auto door = net::listen(net::tcp, where);
    if (!door) {
        throw std::system_error(door.error().code(),
                                "gort: the debug server cannot listen on " + std::string(where));
    }
    address_ = door->local_address();
    http::handler pages = debug_handler(std::move(options));
    if (is_loopback(address_)) pages = refusing_domains(std::move(pages));

    served_.go([this, door = *door, pages = std::move(pages)] {
        const auto outcome =
            http::serve(running_, door, pages,
                        {.shutdown_timeout = std::chrono::seconds(1), .max_connections = 256});
        if (outcome || running_.err()) return;
        std::fprintf(stderr, "gort: the debug server has stopped: %s\n",
                     outcome.error().message().c_str());
    });
}

debug_server::~debug_server() {
    running_.cancel();
    served_.wait();
}

} // namespace gort
