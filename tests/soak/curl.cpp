// The HTTP client against the HTTP server, with and without TLS.
#include "site.hpp"

#include <gort/curl.hpp>

#include <array>

// OpenSSL keeps each thread's state on the heap, and goroutines use that in turn.
extern "C" const char* __tsan_default_suppressions() {
    return "called_from_lib:libcrypto.so";
}

namespace soak {
namespace {

struct web_caller {
    const curl::client& web;
    const std::string& origin;
    dice& random;

    void echo() const {
        const std::string body(letters(any_size(random, 18)));
        require(got(web.post({}, origin + "/echo", "text/plain", body)).body == body);
    }

    /// It may be cut off at any point, from the handshake on.
    void hasty_echo() const {
        const std::string body(letters(any_size(random, 18)));
        const auto answer = web.post(briefly(random), origin + "/echo", "text/plain", body);
        if (!answer) return require_error(answer, errc::deadline_exceeded);
        require(answer->body == body);
    }

    void upload() const {
        const int size = any_size(random, 19);
        std::string_view rest = letters(size);
        const auto source = [&](const context&, std::span<char> into) -> result<std::size_t> {
            const std::size_t piece = rest.copy(into.data(), into.size());
            rest.remove_prefix(piece);
            yield();
            return piece;
        };
        const curl::request wanted{.url = origin + "/check", .method = "POST", .source = source};
        require(got(web.fetch({}, wanted)).body == std::to_string(size));
    }

    void download() const {
        const int size = any_size(random, 19);
        const std::string target = "/text/" + std::to_string(size) +
                                   "?piece=" + std::to_string(1 + (size / any_size(random, 5)));
        curl::stream answer = got(web.open({}, {.url = origin + target}));
        std::string body;
        for (;;) {
            const std::string_view piece = persist([&] { return answer.read(briefly(random)); });
            if (piece.empty()) break;
            body += piece;
        }
        require(answer.head().ok() && body == letters(size));
    }

    void walk_away() const {
        require_error(web.get(briefly(random), origin + "/hang"), errc::deadline_exceeded);
        require_error(web.fetch({}, {.url = origin + "/endless", .max_body = 50'000}),
                      curl::errc::body_too_large);
        curl::stream endless = got(web.open({}, {.url = origin + "/endless"}));
        require(!got(endless.read()).empty());
    }

    void statuses() const {
        require(got(web.get({}, origin + "/moved")).body == letters(9));
        require(got(web.get({}, origin + "/refuse")).status == 418);
        require(got(web.get({}, origin + "/fail")).status == 500);
    }
};

count call_site(dice& random, const std::string& scheme, const http::tls_identity& identity) {
    static constexpr std::array calls{&web_caller::echo,      &web_caller::hasty_echo,
                                      &web_caller::upload,    &web_caller::download,
                                      &web_caller::walk_away, &web_caller::statuses};
    site server;
    server.settings.tls = identity;
    const net::listener door = got(net::listen(net::tcp, "127.0.0.1:0"));
    const std::string origin = scheme + "://" + door.local_address().to_string();
    const cancel_scope running = with_cancel({});
    wait_group serving;
    serving.go([&] { got(http::serve(running, door, server.pages, server.settings)); });
    const int callers = any_size(random, 3);
    const int each = any_size(random, 3);
    {
        const curl::client web({
            .timeout = hang_limit,
            .connect_timeout = hang_limit,
            .max_connections_per_host = static_cast<unsigned>(roll(random, 3)),
            .ca_file = GORT_SOAK_IDENTITY,
            .configure = [](CURL* easy) { curl_easy_setopt(easy, CURLOPT_PROXY, ""); },
        });
        in_parallel(random, callers, [&](int, dice& own) {
            const web_caller caller{web, origin, own};
            for (int i = 0; i < each; ++i) (caller.*calls[own() % calls.size()])();
        });
    }
    running.cancel();
    return count{callers} * each;
}

count plain_calls(dice& random) {
    return call_site(random, "http", {});
}

count secure_calls(dice& random) {
    static const auto identity =
        got(http::tls_identity::load(GORT_SOAK_IDENTITY, GORT_SOAK_IDENTITY));
    return call_site(random, "https", identity);
}

const enrolment of_curl{
    {"HTTP calls", plain_calls},
    {"HTTPS calls", secure_calls, 2},
};

} // namespace
} // namespace soak
