// Links as absolute URLs, by libcurl's parser.
#pragma once

#include <cstddef>
#include <expected>
#include <string>
#include <string_view>

namespace crawler {

inline constexpr std::size_t longest_url = 8192;
/// What resolve() says of a longer one.
inline constexpr std::string_view url_too_long = "Longer than 8 KiB";

/// In a normal form, with no fragment, so that equal text means the same resource.
struct url {
    std::string text;
    std::string host;
    std::string origin;
};

/// False for mailto:, javascript: and the like.
[[nodiscard]] bool is_web_link(std::string_view link);

/// With an empty base, the link must be absolute. The error says what is wrong with it.
[[nodiscard]] std::expected<url, std::string> resolve(const std::string& base,
                                                      std::string_view link);

} // namespace crawler
