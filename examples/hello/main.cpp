// The smallest HTTP server.
#include "common/http_server.hpp"

namespace http = gort::http;

int main(int argc, char** argv) {
    std::string greeting = "hello\n";

    http::router routes;
    routes.get("/", [&](http::request&, http::response& response) { response.send(greeting); });
    routes.get("/{name}", [](http::request& request, http::response& response) {
        response.send("hello, " + std::string(request.param("name")) + '\n');
    });

    return example::run_http({.name = "hello",
                              .description = "Answers GET / and GET /NAME with a greeting.",
                              .default_address = "127.0.0.1:8080",
                              .flags = {{"greeting", "TEXT", "the answer to GET /", &greeting}},
                              .make_handler = [&] { return routes; }},
                             argc, argv);
}
