// What the example HTTP servers share: --listen, --certificate and --key, and stopping on Ctrl-C.
#pragma once

#include "common/flags.hpp"

#include <gort/http.hpp>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace example {

struct http_server {
    std::string_view name;
    std::string_view description;
    std::string_view default_address;
    std::vector<flag> flags;
    /// Called once the flags have their values.
    std::function<gort::http::handler()> make_handler;
};

/// All of main(). Returns the exit status.
int run_http(const http_server& program, int argc, char** argv);

} // namespace example
