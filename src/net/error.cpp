#include <gort/net/error.hpp>

#include "base/immortal.hpp"

namespace gort::net {
namespace {

class category final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "gort.net"; }

    [[nodiscard]] std::string message(int code) const override {
        switch (static_cast<errc>(code)) {
        case errc::end_of_stream:
            return "end of stream";
        case errc::truncated:
            return "the stream ended too soon";
        case errc::too_long:
            return "no delimiter within the length limit";
        case errc::missing_port:
            return "no port; an address is HOST:PORT";
        case errc::invalid_port:
            return "the port must be from 0 to 65535";
        case errc::invalid_host:
            return "malformed host; an IPv6 address goes in brackets";
        case errc::invalid_path:
            return "a socket's path takes 1 to 107 bytes, none of them null";
        case errc::wrong_protocol:
            return "the wrong kind of socket for this call";
        case errc::no_such_host:
            return "no such host";
        case errc::no_such_service:
            return "no such service";
        case errc::no_suitable_address:
            return "no address of that family";
        case errc::lookup_unavailable:
            return "the name could not be looked up";
        }
        return "unknown gort.net error";
    }
};

constinit detail::immortal<category> the_category;

} // namespace

const std::error_category& error_category() noexcept {
    return the_category.instance;
}

} // namespace gort::net
