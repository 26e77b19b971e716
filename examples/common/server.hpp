// What the example servers share: --listen, the accept loop, and draining on Ctrl-C.
#pragma once

#include "common/flags.hpp"

#include <gort/gort.hpp>
#include <gort/net.hpp>

#include <functional>
#include <string_view>

namespace example {

/// A server ends in two steps.
struct lifetime {
    /// Done at Ctrl-C or SIGTERM: take no more input.
    gort::context running;
    /// Done a few seconds later: give up on output that a client has not taken.
    gort::context draining;
};

struct server {
    std::string_view name;
    std::string_view description;
    std::string_view default_address;
    /// Runs as a goroutine for each client.
    std::function<void(const lifetime&, const gort::net::connection&)> serve;
};

inline flag listen_flag(std::string& address) {
    return {"listen", "HOST:PORT", "where to listen; port 0 picks a free one", &address};
}

/// The usual soft limit of 1,024 is there for programs that call select().
void allow_all_descriptors();

/// All of main(). Returns the exit status.
int run(const server& program, int argc, char** argv);

} // namespace example
