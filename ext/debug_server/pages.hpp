// What the pages share.
#pragma once

#include <gort/debug_server.hpp>
#include <gort/http/request.hpp>
#include <gort/http/response.hpp>

#include <chrono>
#include <cstdint>
#include <string_view>

namespace gort::detail::debug_pages {

/// The `seconds` parameter. Throws an http::error if it is malformed or out of range.
std::chrono::nanoseconds time_asked(const http::request& asked, std::chrono::seconds usual);
/// Throws an http::error if the request ends first.
void let_pass(const http::request& asked, std::chrono::nanoseconds time);
void mark_as_download(http::response& answer, std::string_view file_name);

void send_trace(const http::request& asked, http::response& answer, std::uint64_t max_bytes);
void send_flight(http::response& answer, const flight_recorder* flight);

} // namespace gort::detail::debug_pages
