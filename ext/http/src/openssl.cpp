#include "openssl.hpp"

#include "lasting.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <string>

namespace gort::http::detail {
namespace {

class openssl_category final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "openssl"; }
    [[nodiscard]] std::string message(int code) const override {
        const char* reason = ERR_reason_error_string(static_cast<unsigned long>(code));
        return reason != nullptr ? reason : "TLS failed";
    }
};

} // namespace

void openssl_deleter::operator()(SSL_CTX* settings) const noexcept {
    SSL_CTX_free(settings);
}
void openssl_deleter::operator()(SSL* session) const noexcept {
    SSL_free(session);
}
void openssl_deleter::operator()(BIO* buffers) const noexcept {
    BIO_free(buffers);
}

std::error_code take_openssl_error() noexcept {
    const unsigned long code = ERR_peek_error();
    ERR_clear_error();
    if (code == 0) return std::make_error_code(std::errc::protocol_error);
    if (ERR_SYSTEM_ERROR(code)) return {ERR_GET_REASON(code), std::system_category()};
    return {static_cast<int>(code), ext::lasting<openssl_category>()};
}

} // namespace gort::http::detail
