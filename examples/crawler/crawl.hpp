// Walks a site. One goroutine owns all that is known, and starts another for each request.
#pragma once

#include "url.hpp"

#include <gort/clock.hpp>
#include <gort/context.hpp>

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace crawler {

inline constexpr int max_redirects = 10;

struct settings {
    url start;
    std::size_t concurrency = 16;
    gort::clock::duration spacing = std::chrono::milliseconds(100);
    gort::clock::duration timeout = std::chrono::seconds(15);
    std::size_t max_urls = 100'000;
    bool checks_external = true;
};

struct resource {
    bool is_checked = false;
    bool is_start = false;
    std::string problem;
    std::optional<url> redirect;
    /// The fewest redirects that lead here from a link.
    int distance = 0;
    /// The first few pages that link to it, and how many do.
    std::vector<std::string> referrers;
    std::size_t referrer_count = 0;
};

struct survey {
    std::map<std::string, resource> resources;
    bool reached_limit = false;
};

/// If the context ends first, returns what is known by then.
[[nodiscard]] survey crawl(const gort::context& ctx, const settings& chosen);

} // namespace crawler
