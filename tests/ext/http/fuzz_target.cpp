// What must hold whatever a client sends, and whatever patterns a router is given.
#include "client.hpp"

#include <algorithm>
#include <stdexcept>

namespace gort::test {
namespace {

/// The server logs this, and the log is checked.
void insist(bool holds, const std::string& rule) {
    if (!holds) throw std::runtime_error(rule);
}

void describe_request(http::request& request, http::response& response) {
    const std::string path = std::string(request.path()) + '/';
    insist(!path.contains("/../") && !path.contains("/./") && !path.contains('\0'), "a safe path");
    const auto framings = std::ranges::count_if(request.headers(), [](const http::field& each) {
        return each.name == "Content-Length" || each.name == "Transfer-Encoding";
    });
    insist(framings <= 1, "one framing");
    const std::size_t fields = request.headers().size();

    std::string text = path;
    for (const auto& [name, value] : request.queries()) {
        insist(request.query(name).has_value(), "a listed parameter can be found");
        text.append(name).append("=").append(value);
    }
    const std::string_view body = request.body();
    insist(request.content_length().value_or(body.size()) == body.size(), "the stated length");
    insist(request.headers().size() == fields, "no trailer among the headers");
    for (const auto& [name, value] : request.headers()) {
        insist(value.find_first_of("\r\n") == value.npos, "a header on one line");
        text.append(name).append(value);
    }
    response.send(std::to_string(std::hash<std::string>{}(text.append(body))));
}

const http::router& fuzzed_routes() {
    static const http::router routes =
        http::router()
            .add("*", "/{all...}", describe_request)
            .get("/a/{b}/c/{d...}", [](http::request& request, http::response& response) {
                std::string whole = "/a/";
                whole.append(request.param("b")).append("/c/").append(request.param("d"));
                insist(whole == request.path(), "the parameters make up the path");
                describe_request(request, response);
            });
    return routes;
}

void check_as_patterns(std::string_view input) {
    http::router routes;
    for (std::size_t at = 0; (at = input.find('/')) != input.npos;) {
        const std::string_view pattern = input.substr(at, input.find(' ', at) - at);
        input.remove_prefix(at + pattern.size());
        try {
            routes.get(pattern, echo_body);
        } catch (const std::invalid_argument& refusal) {
            insist(std::string_view(refusal.what()).starts_with("gort: the route"), refusal.what());
        }
    }
}

} // namespace

void check_any_input(std::string_view input) {
    check_as_patterns(input);
    std::string failures;
    const http::options settings{.max_header_size = 512,
                                 .max_body_size = 3000,
                                 .log = [&](std::string_view line) { failures += line; }};
    const auto answers = [&](std::uint64_t seed) {
        std::string output = converse(std::cref(fuzzed_routes()), input, settings, seed);
        // It is sent only if the body has to be waited for.
        constexpr std::string_view interim = "HTTP/1.1 100 Continue\r\n\r\n";
        while (output.contains(interim)) output.erase(output.find(interim), interim.size());
        return output;
    };
    const std::uint64_t seed = std::hash<std::string_view>{}(input);
    const std::string output = answers(seed);
    insist(answers(seed + 1) == output, "the answer depends on how the input was split");
    insist(failures.empty(), failures);
    if (input.contains("HEAD")) return; // its response has a length, but no body
    for (const reply& each : replies_in(output)) {
        insist(each.status == 200 || each.status == 404 || (each.status / 100 == 4 && each.closes),
               "a refusal is a 4xx that closes");
    }
}

} // namespace gort::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    gort::test::check_any_input({reinterpret_cast<const char*>(data), size});
    return 0;
}
