#include "tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <new>

namespace gort::http {
namespace detail {

struct tls_settings {
    std::unique_ptr<SSL_CTX, openssl_deleter> native;
    bool wanted_passphrase = false;
};

namespace {

class openssl_category final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "openssl"; }
    [[nodiscard]] std::string message(int code) const override {
        const char* reason = ERR_reason_error_string(static_cast<unsigned long>(code));
        return reason != nullptr ? reason : "TLS failed";
    }
};

/// The first error in this thread's queue, which it empties.
std::error_code take_openssl_error() noexcept {
    static const openssl_category category;
    const unsigned long code = ERR_peek_error();
    ERR_clear_error();
    if (code == 0) return std::make_error_code(std::errc::protocol_error);
    if (ERR_SYSTEM_ERROR(code)) return {ERR_GET_REASON(code), std::system_category()};
    return {static_cast<int>(code), category};
}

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

int choose_protocol(SSL* /*session*/, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* offered, unsigned offered_size, void* /*unused*/) {
    static constexpr std::string_view spoken = "\x08http/1.1\x08http/1.0";
    const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size,
                                              reinterpret_cast<const unsigned char*>(spoken.data()),
                                              spoken.size(), offered, offered_size);
    return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

/// Without this, OpenSSL would ask at the terminal.
int refuse_passphrase(char* /*room*/, int /*size*/, int /*writing*/, void* settings) {
    static_cast<tls_settings*>(settings)->wanted_passphrase = true;
    return -1;
}

bool configure(SSL_CTX* settings) noexcept {
    SSL_CTX_set_options(settings, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_ctrl(settings, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS, nullptr);
    SSL_CTX_set_alpn_select_cb(settings, choose_protocol, nullptr);
    return SSL_CTX_set_cipher_list(settings, "ECDHE+AESGCM:ECDHE+CHACHA20") == 1 &&
           (SSL_CTX_get_min_proto_version(settings) >= TLS1_2_VERSION ||
            SSL_CTX_set_min_proto_version(settings, TLS1_2_VERSION) == 1);
}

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

} // namespace detail

net::setup_result<tls_identity> tls_identity::load(const std::string& certificate_file,
                                                   const std::string& key_file) {
    const auto failure = [](std::string attempt) {
        return std::unexpected(net::setup_error(detail::take_openssl_error(), std::move(attempt)));
    };
    const auto made = std::make_shared<detail::tls_settings>();
    ERR_clear_error();
    made->native.reset(SSL_CTX_new(TLS_server_method()));
    SSL_CTX* settings = made->native.get();
    if (settings == nullptr || !detail::configure(settings)) return failure("set up TLS");
    SSL_CTX_set_default_passwd_cb(settings, detail::refuse_passphrase);
    SSL_CTX_set_default_passwd_cb_userdata(settings, made.get());
    if (SSL_CTX_use_certificate_chain_file(settings, certificate_file.c_str()) != 1) {
        return failure("load the certificate " + certificate_file);
    }
    if (SSL_CTX_use_PrivateKey_file(settings, key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(settings) != 1) {
        return failure("load the key " + key_file +
                       (made->wanted_passphrase ? ", which must have no passphrase"
                                                : " for " + certificate_file));
    }
    tls_identity identity;
    identity.settings_ = made;
    return identity;
}

} // namespace gort::http
