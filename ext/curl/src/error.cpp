#include <gort/curl.hpp>

#include "lasting.hpp"

namespace gort::curl {
namespace {

class client_category final : public std::error_category {
    [[nodiscard]] const char* name() const noexcept override { return "gort.curl"; }
    [[nodiscard]] std::string message(int code) const override {
        switch (static_cast<errc>(code)) {
        case errc::invalid_request:
            return "invalid request";
        case errc::body_too_large:
            return "the reply's body is larger than max_body";
        case errc::headers_too_large:
            return "the reply's headers are too many or too long";
        case errc::source_too_short:
            return "the body's source ended before source_size";
        }
        return "unknown error";
    }
};

class libcurl_category final : public std::error_category {
    [[nodiscard]] const char* name() const noexcept override { return "libcurl"; }
    [[nodiscard]] std::string message(int code) const override {
        return curl_easy_strerror(static_cast<CURLcode>(code));
    }
};

} // namespace

std::error_code make_error_code(errc code) noexcept {
    return {static_cast<int>(code), ext::lasting<client_category>()};
}

std::error_code make_error_code(CURLcode code) noexcept {
    return {static_cast<int>(code), ext::lasting<libcurl_category>()};
}

} // namespace gort::curl
