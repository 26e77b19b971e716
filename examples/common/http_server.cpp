#include "common/http_server.hpp"

#include "common/server.hpp"

#include <getopt.h>

#include <iostream>
#include <optional>
#include <stdexcept>

namespace example {
namespace {

namespace http = gort::http;

void print_http_usage(std::ostream& out, const http_server& program,
                      const std::vector<setting>& settings) {
    out << "usage: " << program.name;
    for (const setting& each : settings)
        out << " [--" << each.name << ' ' << each.placeholder << ']';
    out << "\n\n"
        << program.description << "\n\nIt listens on " << program.default_address
        << " by default; port 0 picks a free one. Given a certificate and its\n"
           "key, it speaks HTTPS. Ctrl-C or SIGTERM ends it, once its requests have been "
           "answered.\n";
}

/// Returns an exit status if the program should end at once.
std::optional<int> parse_settings(const http_server& program, const std::vector<setting>& settings,
                                  int argc, char** argv) {
    std::vector<option> known;
    known.reserve(settings.size() + 2);
    for (const setting& each : settings)
        known.push_back({each.name, required_argument, nullptr, 0});
    known.push_back({"help", no_argument, nullptr, 'h'});
    known.emplace_back();

    int index = 0;
    int found = 0;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started
    while ((found = getopt_long(argc, argv, "h", known.data(), &index)) == 0) {
        *settings[static_cast<std::size_t>(index)].value = optarg;
    }
    if (found == -1 && optind == argc) return std::nullopt;
    print_http_usage(found == 'h' ? std::cout : std::cerr, program, settings);
    return found == 'h' ? 0 : 2;
}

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
    std::vector<setting> settings{{"listen", "HOST:PORT", &address},
                                  {"certificate", "FILE", &certificate},
                                  {"key", "FILE", &key}};
    for (const setting& own : program.settings) settings.push_back(own);
    if (const auto status = parse_settings(program, settings, argc, argv)) return *status;

    try {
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
    } catch (const std::exception& error) {
        std::cerr << program.name << ": " << error.what() << '\n';
        return 1;
    }
}

} // namespace example
