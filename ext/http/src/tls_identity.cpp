#include <gort/http/tls.hpp>

#include "openssl.hpp"
#include "openssl_exit.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <string_view>

namespace gort::http {
namespace detail {
namespace {

[[gnu::constructor(101)]] void before_any_use_of_openssl() noexcept {
    ext::keep_openssl_during_exit();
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
