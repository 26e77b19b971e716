// A guard against DNS rebinding, for a server that trusts whoever can reach it.
//
// A web page can point its own domain at 127.0.0.1 or a private address, and then use the server
// there through the visitor's browser. Only the request's host gives that away.
#pragma once

#include <gort/http/handler.hpp>

#include <string>
#include <vector>

namespace gort::http {

/// Calls `inner` if the request names no host, a numeric address, localhost or one of `allowed`, in
/// any case and with any port. For any other it throws an http::error with status 421. Throws
/// std::invalid_argument if `inner` is empty.
[[nodiscard]] handler refusing_domains(handler inner, std::vector<std::string> allowed = {});

} // namespace gort::http
