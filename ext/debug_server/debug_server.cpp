#include <gort/debug_server.hpp>

#include <gort/http/hosts.hpp>
#include <gort/http/request.hpp>
#include <gort/http/server.hpp>
#include <gort/net/listener.hpp>

#include <cstdio>
#include <system_error>
#include <utility>

namespace gort {
namespace {

bool is_loopback(const net::address& where) {
    return where.host().starts_with("127.") || where.host() == "::1";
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
    if (is_loopback(address_)) pages = http::refusing_domains(std::move(pages));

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
