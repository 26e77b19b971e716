#pragma once

#include <gort/http.hpp>

namespace http_page {

namespace http = gort::http;

extern http::request& request;
extern http::response& response;
extern http::router routes;
extern gort::chan<std::string> events;
extern const gort::cancel_scope running;
extern const gort::net::setup_result<gort::net::listener> door;

} // namespace http_page
