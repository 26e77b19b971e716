#include "common/http_server.hpp"

#include "common/server.hpp"

#include <iostream>
#include <stdexcept>

namespace example {
namespace {

namespace http = gort::http;

template <class T>
T value_or_throw(gort::net::setup_result<T> outcome) {
    if (!outcome) throw std::runtime_error(outcome.error().message());
    return *std::move(outcome);
}

} // namespace

int run_http(const http_server& program, int argc, char** argv) {
    std::string address(program.default_address);
    std::string certificate;
    std::string key;
    std::vector<flag> flags{listen_flag(address),
                            {"certificate", "FILE", "for HTTPS, with --key", &certificate},
                            {"key", "FILE", "the certificate's private key", &key}};
    for (const flag& own : program.flags) flags.push_back(own);
    const std::string usage = std::string(program.name) + " [FLAG...]\n\n" +
                              std::string(program.description) +
                              "\nCtrl-C or SIGTERM ends it, once its requests have been answered.";

    return run_with_flags(argc, argv, usage, flags, [&] {
        allow_all_descriptors();
        http::options options;
        if (certificate.empty() != key.empty()) {
            throw std::invalid_argument("--certificate and --key go together");
        }
        if (!key.empty()) options.tls = value_or_throw(http::tls_identity::load(certificate, key));
        const http::handler answer = program.make_handler();

        const gort::cancel_scope running = gort::with_signals({}, {SIGINT, SIGTERM});
        const auto door = value_or_throw(gort::net::listen(running, gort::net::tcp, address));
        std::cerr << "listening on " + door.local_address().to_string() + '\n';
        const gort::result<void> outcome = http::serve(running, door, answer, options);
        if (!outcome) throw std::system_error(outcome.error(), "serving ended badly");
        return 0;
    });
}

} // namespace example
