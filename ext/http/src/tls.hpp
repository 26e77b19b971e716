// The server's side of one TLS connection.
//
// OpenSSL works on buffers in memory, and we move their bytes. So no goroutine parks inside it, or
// between a call and the reading of its error, which is kept per thread.
#pragma once

#include "openssl.hpp"
#include "wire.hpp"

#include <gort/http/tls.hpp>

#include <memory>

namespace gort::http::detail {

class tls_session {
public:
    tls_session(const tls_identity& identity, wire& below);

    /// The first makes the handshake.
    result<std::size_t> read(const context& ctx, clock::time_point deadline,
                             net::mutable_buffer into);
    result<void> write(std::span<const net::const_buffer> pieces);
    /// Tells the client that nothing has been cut off.
    void say_goodbye();

private:
    result<void> receive(const context& ctx, clock::time_point deadline);
    result<void> flush();

    wire& below_;
    std::unique_ptr<SSL, openssl_deleter> session_;
    std::unique_ptr<BIO, openssl_deleter> network_;
    bool failed_ = false; // OpenSSL must not be called again
};

} // namespace gort::http::detail
