#include "site.hpp"
#include "support/process.hpp"

#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

namespace gort::test {
namespace {

template <class T>
auto owned(T* object, void (*release)(T*)) {
    return std::unique_ptr<T, void (*)(T*)>(object, release);
}

/// Answers one request on each connection, with a certificate of its own making for "site.test".
class secure_site {
public:
    secure_site() {
        std::signal(SIGPIPE, SIG_IGN); // OpenSSL's own writes raise it
        const auto key = owned(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
        const auto certificate = owned(X509_new(), X509_free);
        X509* const own = certificate.get();
        X509_NAME_add_entry_by_txt(X509_get_subject_name(own), "CN", MBSTRING_ASC,
                                   reinterpret_cast<const unsigned char*>("site.test"), -1, -1, 0);
        X509_set_issuer_name(own, X509_get_subject_name(own));
        X509_gmtime_adj(X509_getm_notBefore(own), -3600);
        X509_gmtime_adj(X509_getm_notAfter(own), 3600);
        X509_set_pubkey(own, key.get());
        X509_sign(own, key.get(), nullptr);
        PEM_write_bio_X509(owned(BIO_new_fd(pem_, 0), BIO_free_all).get(), own);
        SSL_CTX_use_certificate(settings_.get(), own);
        SSL_CTX_use_PrivateKey(settings_.get(), key.get());
        running_.go([this] {
            while (const auto peer = door_.accept()) serve(*peer);
        });
    }
    ~secure_site() {
        door_.close();
        running_.wait();
        ::close(pem_);
    }

    [[nodiscard]] std::string ca_file() const { return "/proc/self/fd/" + std::to_string(pem_); }
    [[nodiscard]] std::string url(const std::string& host) const {
        return "https://" + host + ':' + std::to_string(door_.local_address().port());
    }

private:
    void serve(const net::connection& peer) const {
        const pin_thread pin;
        const auto session = owned(SSL_new(settings_.get()), SSL_free);
        SSL_set_fd(session.get(), peer.native_handle());
        SSL_set_accept_state(session.get());
        std::array<char, 1024> request;
        for (int size = 0; (size = SSL_read(session.get(), request.data(), request.size())) <= 0;) {
            if (SSL_get_error(session.get(), size) != SSL_ERROR_WANT_READ) return;
            if (!net::wait_readable(peer.native_handle())) return;
        }
        const std::string reply =
            "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 7\r\n\r\nprivate";
        SSL_write(session.get(), reply.data(), static_cast<int>(reply.size()));
    }

    int pem_ = ::memfd_create("certificate", MFD_CLOEXEC);
    std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> settings_{SSL_CTX_new(TLS_server_method()),
                                                           SSL_CTX_free};
    net::listener door_ = net::listen(net::tcp, "127.0.0.1:0").value();
    wait_group running_;
};

// In this program every name means loopback: see waiting.cpp.
TEST(CurlTls, VerifiesTheAuthorityAndTheName) {
    const secure_site server;
    const curl::client trusting = local_client({.ca_file = server.ca_file()});
    const std::error_code unverified = curl::make_error_code(CURLE_PEER_FAILED_VERIFICATION);
    EXPECT_EQ(text_of(trusting.get({}, server.url("site.test"))), "private");
    EXPECT_EQ(code_of(trusting.get({}, server.url("other.test"))), unverified);
    EXPECT_EQ(code_of(local_client().get({}, server.url("site.test"))), unverified);
}

TEST(CurlTls, GoesOnDuringExit) {
    expect_ending({testing::ExitedWithCode(0), {"private"}}, [] {
        static const secure_site* serving = nullptr;
        std::atexit([] { // after any that OpenSSL may add
            const curl::client web = local_client({.ca_file = serving->ca_file()});
            std::fputs(text_of(web.get({}, serving->url("site.test"))).c_str(), stderr);
        });
        const secure_site server;
        serving = &server;
        std::exit(0);
    });
}

} // namespace
} // namespace gort::test
