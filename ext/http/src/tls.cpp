#include "tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <climits>
#include <new>

namespace gort::http::detail {
namespace {

struct tls_step {
    int state = SSL_ERROR_NONE;
    bool was_plain_http = false;
    std::error_code problem;
};

template <class Call>
tls_step call_openssl(SSL* session, Call call) noexcept {
    ERR_clear_error();
    const int returned = call();
    tls_step step;
    if (returned > 0) return step;
    step.state = SSL_get_error(session, returned);
    if (step.state == SSL_ERROR_ZERO_RETURN) {
        step.problem = net::errc::end_of_stream;
    } else if (step.state != SSL_ERROR_WANT_READ && step.state != SSL_ERROR_WANT_WRITE) {
        step.was_plain_http = ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST;
        step.problem = take_openssl_error();
    }
    return step;
}

} // namespace

tls_session::tls_session(const tls_identity& identity, wire& below)
    : below_(below), session_(SSL_new(identity.settings_->native.get())) {
    constexpr std::size_t record = std::size_t{17} << 10;
    BIO* inner = nullptr;
    BIO* outer = nullptr;
    if (!session_ || BIO_new_bio_pair(&inner, 4 * record, &outer, record) != 1) {
        ERR_clear_error();
        throw std::bad_alloc();
    }
    network_.reset(outer);
    SSL_set_bio(session_.get(), inner, inner);
    SSL_set_accept_state(session_.get());
}

result<std::size_t> tls_session::read(const context& ctx, clock::time_point deadline,
                                      net::mutable_buffer into) {
    while (!failed_) {
        std::size_t size = 0;
        const tls_step step = call_openssl(session_.get(), [&] {
            return SSL_read_ex(session_.get(), into.data(), into.size(), &size);
        });
        failed_ = step.problem && step.state != SSL_ERROR_ZERO_RETURN;
        if (step.was_plain_http) {
            net::const_buffer refusal = "HTTP/1.0 400 Bad Request\r\n\r\nthis port speaks HTTPS\n";
            if (below_.write({&refusal, 1})) below_.linger();
            return std::unexpected(step.problem);
        }
        result<void> moved = flush(); // the handshake, or an alert
        if (step.state == SSL_ERROR_NONE) return size;
        if (step.problem) return std::unexpected(step.problem);
        if (moved && step.state == SSL_ERROR_WANT_READ) moved = receive(ctx, deadline);
        if (!moved) return std::unexpected(moved.error());
    }
    return std::unexpected(errc::closed);
}

result<void> tls_session::write(std::span<const net::const_buffer> pieces) {
    for (const net::const_buffer piece : pieces) {
        for (std::size_t written = 0; written < piece.size();) {
            if (failed_) return std::unexpected(errc::closed);
            // It reports nothing as written until all is, and resumes where it left off.
            const tls_step step = call_openssl(session_.get(), [&] {
                return SSL_write_ex(session_.get(), piece.data(), piece.size(), &written);
            });
            if (step.state == SSL_ERROR_NONE) break;
            failed_ = step.state != SSL_ERROR_WANT_WRITE;
            if (const result<void> sent = flush(); !sent) return sent;
        }
    }
    return flush();
}

void tls_session::say_goodbye() {
    if (failed_ || SSL_is_init_finished(session_.get()) != 1) return;
    SSL_shutdown(session_.get());
    ERR_clear_error();
    static_cast<void>(flush());
}

result<void> tls_session::receive(const context& ctx, clock::time_point deadline) {
    char* room = nullptr;
    const int capacity = BIO_nwrite0(network_.get(), &room); // OpenSSL has taken all there was
    if (capacity <= 0) return std::unexpected(take_openssl_error());
    const auto size = below_.read(ctx, deadline, {room, static_cast<std::size_t>(capacity)});
    if (!size) return std::unexpected(size.error());
    BIO_nwrite(network_.get(), &room, static_cast<int>(*size));
    return {};
}

result<void> tls_session::flush() {
    while (BIO_ctrl_pending(network_.get()) != 0) {
        // The bytes stay where they are until OpenSSL next writes.
        char* bytes = nullptr;
        const int size = BIO_nread(network_.get(), &bytes, INT_MAX);
        net::const_buffer piece(bytes, static_cast<std::size_t>(size));
        if (const result<void> sent = below_.write({&piece, 1}); !sent) {
            failed_ = true;
            return sent;
        }
    }
    return {};
}

} // namespace gort::http::detail
