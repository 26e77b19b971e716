// The requests that are refused before anything is sent.
#pragma once

#include <gort/curl.hpp>

#include <string>
#include <string_view>

namespace gort::curl::detail {

[[nodiscard]] inline bool has_body(const request& wanted) noexcept {
    return wanted.source || !wanted.body.empty();
}

/// Empty if there is none. It repeats no text that has failed a check.
[[nodiscard]] std::string fault_in(const request& wanted);

/// Many servers, and newer versions of libcurl, take these for "." and "..".
[[nodiscard]] bool has_escaped_dot_segment(std::string_view path) noexcept;

} // namespace gort::curl::detail
