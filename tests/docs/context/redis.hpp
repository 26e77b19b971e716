#pragma once

#include <gort/redis.hpp>

namespace redis_page {

namespace redis = gort::redis;

extern const redis::client db;
extern std::string secret;
extern std::string key;
extern std::string path;

std::string twice(const std::optional<std::string>&);
bool resize(const std::string&);

} // namespace redis_page
