// The links of a page, by libxml2's HTML parser.
#pragma once

#include <optional>
#include <set>
#include <string>

namespace crawler {

/// As they are written, in UTF-8.
struct page_links {
    std::optional<std::string> base;
    std::set<std::string> links;
};

[[nodiscard]] bool is_html(const std::string& content_type);
[[nodiscard]] page_links links_in(const std::string& page, const std::string& content_type);

} // namespace crawler
