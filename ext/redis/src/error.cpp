#include <gort/redis/error.hpp>
#include <gort/redis/reply.hpp>

#include <array>
#include <stdexcept>

namespace gort::redis {
namespace {

class redis_category final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "gort.redis"; }

    [[nodiscard]] std::string message(int code) const override {
        switch (static_cast<errc>(code)) {
        case errc::unavailable:
            return "Redis is unavailable";
        case errc::authentication_failed:
            return "Redis refused the login";
        case errc::outcome_unknown:
            return "the command may or may not have run";
        case errc::rejected:
            return "Redis replied with an error";
        case errc::aborted:
            return "a watched key changed";
        case errc::invalid_command:
            return "invalid command";
        case errc::unexpected_reply:
            return "unexpected reply";
        case errc::protocol_error:
            return "protocol error";
        }
        return "unknown error";
    }
};

std::string name_of(reply_kind kind) {
    constexpr std::array names{"nil", "a status", "an error", "an integer", "a string", "an array"};
    return names.at(std::to_underlying(kind));
}

} // namespace

const std::error_category& error_category() noexcept {
    // Never destroyed: goroutines go on running at exit.
    static const auto* const category = new redis_category;
    return *category;
}

std::string error::message() const {
    if (detail_.empty()) return code_.message() + (cause_ ? ": " + cause_.message() : "");
    return code_.message() + ": " + detail_;
}

void reply::throw_not(reply_kind wanted) const {
    throw std::logic_error("gort::redis: the reply is " + name_of(kind_) + ", not " +
                           name_of(wanted) + (is_error() ? ": " + text_ : ""));
}

} // namespace gort::redis
