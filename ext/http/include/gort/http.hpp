// An HTTP/1.1 server, with a goroutine for each connection. Link gort::http.
//
//     namespace http = gort::http;
//     http::router routes;
//     routes.get("/hello/{name}", [](http::request& request, http::response& response) {
//         response.send("hello, " + std::string(request.param("name")) + '\n');
//     });
//     const auto door = gort::net::listen(gort::net::tcp, "127.0.0.1:8080");
//     if (!door) throw std::runtime_error(door.error().message());
//     const gort::cancel_scope running = gort::with_signals({});
//     const gort::result<void> outcome = http::serve(running, *door, routes);
#pragma once

#include <gort/http/handler.hpp>
#include <gort/http/hosts.hpp>
#include <gort/http/request.hpp>
#include <gort/http/response.hpp>
#include <gort/http/router.hpp>
#include <gort/http/server.hpp>
#include <gort/http/tls.hpp>
