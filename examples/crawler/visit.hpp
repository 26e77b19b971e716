// One request, and what it shows.
#pragma once

#include "url.hpp"

#include <gort/curl.hpp>

#include <map>
#include <optional>
#include <string>

namespace crawler {

struct errand {
    url target;
    /// Whether to read it for links, if it is a page.
    bool is_internal = false;
    /// Whether it is the start URL, or redirects led here from that.
    bool is_start = false;
};

struct finding {
    errand asked;
    /// Empty if all is well.
    std::string problem;
    std::optional<url> redirect;
    /// By their text.
    std::map<std::string, url> links;
    /// With what is wrong with each.
    std::map<std::string, std::string> malformed_links;
};

/// It follows no redirect, so that each step is counted against its own host's rate.
[[nodiscard]] finding visit(const gort::context& ctx, const gort::curl::client& web, errand asked);

} // namespace crawler
