// HTTPS, against OpenSSL's blocking client on plain threads.
#include "client.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace gort::test {
namespace {

template <class T>
using owned = std::unique_ptr<T, void (*)(T*)>;

/// A new key and its self-signed certificate, in one file that has no name of its own.
class credentials {
public:
    explicit credentials(const EVP_CIPHER* lock = nullptr) {
        const owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"),
                                  EVP_PKEY_free);
        const owned<X509> certificate(X509_new(), X509_free);
        X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
        X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
        X509_set_pubkey(certificate.get(), key.get());
        X509_sign(certificate.get(), key.get(), EVP_sha256());
        PEM_write_X509(file_.get(), certificate.get());
        std::string passphrase = "secret";
        PEM_write_PrivateKey(file_.get(), key.get(), lock, nullptr, 0, nullptr, passphrase.data());
        std::fflush(file_.get());
    }

    [[nodiscard]] std::string path() const {
        return "/proc/self/fd/" + std::to_string(fileno(file_.get()));
    }
    [[nodiscard]] http::options options() const {
        return {.header_timeout = hang_limit,
                .tls = http::tls_identity::load(path(), path()).value()};
    }

private:
    owned<std::FILE> file_{std::tmpfile(), [](std::FILE* file) { std::fclose(file); }};
};

class tls_client {
public:
    explicit tls_client(running_server& server, int version = TLS1_3_VERSION)
        : link_(server.connect()) {
        const owned<SSL_CTX> settings(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
        SSL_CTX_set_security_level(settings.get(), 0);
        SSL_CTX_set_min_proto_version(settings.get(), version);
        SSL_CTX_set_max_proto_version(settings.get(), version);
        session_.reset(SSL_new(settings.get()));
        fcntl(link_.native_handle(), F_SETFL, 0); // gort makes no more calls on it
        SSL_set_fd(session_.get(), link_.native_handle());
        is_connected = SSL_connect(session_.get()) == 1;
    }

    void send(std::string_view text) {
        EXPECT_GT(SSL_write(session_.get(), text.data(), static_cast<int>(text.size())), 0);
    }
    void say_goodbye() { SSL_shutdown(session_.get()); }

    std::string read_to_end() {
        std::string text;
        std::array<char, 16384> bytes;
        for (std::size_t size = 0;
             SSL_read_ex(session_.get(), bytes.data(), bytes.size(), &size) == 1;) {
            text.append(bytes.data(), size);
        }
        return text;
    }
    [[nodiscard]] bool heard_goodbye() const {
        return SSL_get_error(session_.get(), 0) == SSL_ERROR_ZERO_RETURN;
    }

    bool is_connected = false;

private:
    net::connection link_;
    owned<SSL> session_{nullptr, SSL_free};
};

TEST(HttpTls, CarriesLargeBodiesWhileOtherClientsFail) {
    const auto answer = [](http::request& request, http::response& response) {
        EXPECT_TRUE(request.is_tls());
        EXPECT_FALSE(request.context().err());
        echo_body(request, response);
    };
    running_server server(answer, credentials().options());
    const std::string large = varied_text(1'000'000);
    std::vector<std::jthread> clients;
    for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION, TLS1_2_VERSION, TLS1_3_VERSION}) {
        clients.emplace_back([&, version] {
            tls_client client(server, version);
            ASSERT_TRUE(client.is_connected);
            client.send(post_of("small") + post_of(large) + get_of("/", "Connection: close\r\n"));
            const std::vector<reply> got = replies_in(client.read_to_end());
            ASSERT_EQ(got.size(), 3U);
            EXPECT_EQ(got[0].body, "small");
            EXPECT_TRUE(got[1].body == large);
            EXPECT_TRUE(client.heard_goodbye());
        });
    }
    for (int i = 0; i < 20; ++i) {
        const net::connection link = server.connect();
        send_text(link, i % 2 == 0 ? get_of("/") : "neither TLS nor HTTP");
        EXPECT_EQ(read_to_end(link).contains("speaks HTTPS"), i % 2 == 0);
    }
    EXPECT_FALSE(tls_client(server, TLS1_1_VERSION).is_connected);
}

TEST(HttpTls, ABodyThatIsCutShortGetsNoGoodbye) {
    http::options settings = credentials().options();
    settings.log = [](std::string_view) {};
    running_server server(
        [](http::request&, http::response& response) {
            if (response.write("part") && response.flush()) throw std::runtime_error("no more");
        },
        settings);
    tls_client client(server);
    client.send(get_of("/"));
    EXPECT_TRUE(client.read_to_end().ends_with("part\r\n"));
    EXPECT_FALSE(client.heard_goodbye());
}

TEST(HttpTls, AHangUpEndsTheContext) {
    const chan<std::error_code> ending(1);
    running_server server(
        [&](http::request& request, http::response&) {
            ending.send(error_of(sleep_for(request.context(), hang_limit)));
        },
        credentials().options());
    {
        tls_client client(server);
        client.send(get_of("/"));
        client.say_goodbye();
    }
    EXPECT_EQ(ending.recv(), errc::cancelled);
}

TEST(HttpTls, AStalledHandshakeIsGivenUpOn) {
    const http::options settings = credentials().options();
    simulate([&] {
        running_server server(echo_body, settings);
        const net::connection link = server.connect();
        const clock::time_point start = clock::now();
        send_text(link, "\x16\x03\x01");
        EXPECT_EQ(read_to_end(link), "");
        EXPECT_EQ((clock::now() - start) / 1s, hang_limit / 1s);
    });
}

TEST(HttpTls, GoesOnDuringExit) {
    expect_ending({testing::ExitedWithCode(0), {"200 OK"}}, [] {
        static running_server* serving = nullptr;
        std::atexit([] { // after any that OpenSSL may add
            tls_client client(*serving);
            client.send(get_of("/", "Connection: close\r\n"));
            std::fputs(client.read_to_end().c_str(), stderr);
        });
        running_server server(echo_body, credentials().options());
        serving = &server;
        std::exit(0);
    });
}

TEST(HttpTls, LoadingSaysWhatIsWrong) {
    const auto problem = [](const std::string& certificate, const std::string& key) {
        const auto loaded = http::tls_identity::load(certificate, key);
        return loaded ? "loaded" : loaded.error().message();
    };
    const credentials ours;
    const credentials locked(EVP_aes_128_cbc());
    EXPECT_TRUE(
        mentions(problem("absent.pem", ours.path()), {"certificate absent.pem", "No such file"}));
    EXPECT_TRUE(mentions(problem(ours.path(), "absent.pem"), {"key absent.pem", "No such file"}));
    EXPECT_TRUE(mentions(problem("/dev/null", ours.path()), {"no start line"}));
    EXPECT_TRUE(mentions(problem(ours.path(), credentials().path()), {"mismatch"}));
    EXPECT_TRUE(mentions(problem(locked.path(), locked.path()), {"passphrase"}));
}

} // namespace
} // namespace gort::test
