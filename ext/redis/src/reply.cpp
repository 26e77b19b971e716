#include <gort/redis/reply.hpp>

#include <array>
#include <stdexcept>

namespace gort::redis {
namespace {

std::string name_of(reply_kind kind) {
    constexpr std::array names{"nil", "a status", "an error", "an integer", "a string", "an array"};
    return names.at(std::to_underlying(kind));
}

} // namespace

void reply::throw_not(reply_kind wanted) const {
    throw std::logic_error("gort::redis: the reply is " + name_of(kind_) + ", not " +
                           name_of(wanted) + (is_error() ? ": " + text_ : ""));
}

} // namespace gort::redis
