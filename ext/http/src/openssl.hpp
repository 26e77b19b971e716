// Owning OpenSSL's objects, and reading its errors.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <system_error>

namespace gort::http::detail {

struct openssl_deleter {
    void operator()(SSL_CTX* settings) const noexcept;
    void operator()(SSL* session) const noexcept;
    void operator()(BIO* buffers) const noexcept;
};

/// What a tls_identity stands for.
struct tls_settings {
    std::unique_ptr<SSL_CTX, openssl_deleter> native;
    bool wanted_passphrase = false;
};

/// The first error in this thread's queue, which it empties.
std::error_code take_openssl_error() noexcept;

} // namespace gort::http::detail
