#pragma once

#include "common/flags.hpp"

#include <gort/redis/client.hpp>

#include <cstdlib>
#include <string>

namespace example {

/// With the password from REDIS_PASSWORD, since anyone can read a command line.
inline gort::redis::options redis_options(const std::string& address) {
    const char* password = std::getenv("REDIS_PASSWORD"); // NOLINT(concurrency-mt-unsafe)
    return {.address = address, .password = password != nullptr ? password : ""};
}

} // namespace example
