#include "common/redis/local_redis.hpp"

#include <gort/redis/client.hpp>
#include <gort/select.hpp>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <stdexcept>

namespace example {

// Redis cannot be asked for any free port. A socket that is bound with SO_REUSEADDR, and does not
// listen, lets Redis have its port and keeps the kernel from giving that to anyone else.
reserved_port::reserved_port() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const int yes = 1;
    sockaddr_in place{};
    place.sin_family = AF_INET;
    place.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* const generic = reinterpret_cast<sockaddr*>(&place);
    socklen_t size = sizeof place;
    if (socket_ < 0 || setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        bind(socket_, generic, size) != 0 || getsockname(socket_, generic, &size) != 0) {
        const int failure = errno;
        close(socket_);
        throw std::system_error(failure, std::system_category(), "cannot reserve a port");
    }
    number_ = ntohs(place.sin_port);
}

reserved_port::~reserved_port() {
    close(socket_);
}

local_redis::local_redis(std::vector<std::string> settings) : settings_(std::move(settings)) {
    if (settings_.empty()) settings_ = {"--save", ""};
    settings_.insert(settings_.begin(), "redis-server");
    settings_.insert(settings_.end(),
                     {"--bind", "127.0.0.1", "--port", port(), "--dir", files_.path()});
    start();
}

void local_redis::start() {
    using namespace std::chrono_literals;
    const std::string log = files_.path() + "/log";
    server_ = std::make_unique<child>(settings_, log);
    const gort::redis::client probe({.address = address(), .max_backoff = 10ms});
    for (;;) {
        const auto answer = probe.call({}, {"PING"});
        if (answer || answer.error() == gort::redis::errc::authentication_failed) return;
        if (gort::select(gort::on_recv(server_->ended()), gort::otherwise()) != 0) continue;
        if (server_->wait() == 127) throw std::runtime_error("redis-server is not installed");
        throw std::runtime_error("redis-server did not start:\n" + contents_of(log));
    }
}

} // namespace example
