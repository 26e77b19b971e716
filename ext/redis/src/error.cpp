#include <gort/redis/error.hpp>

#include "lasting.hpp"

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

} // namespace

const std::error_category& error_category() noexcept {
    return ext::lasting<redis_category>();
}

std::string error::message() const {
    if (detail_.empty()) return code_.message() + (cause_ ? ": " + cause_.message() : "");
    return code_.message() + ": " + detail_;
}

} // namespace gort::redis
