#include "vetting.hpp"

#include "http_text.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace gort::curl::detail {
namespace {

// libcurl has 1 MiB for a request's head, in which it may escape the URL, and calls any more a want
// of memory.
constexpr std::size_t max_head_size = std::size_t{256} << 10;

std::size_t head_size_of(const request& wanted) noexcept {
    constexpr std::string_view punctuation = ": \r\n";
    std::size_t size = wanted.method.size() + wanted.url.size();
    for (const auto& [name, value] : wanted.headers)
        size += name.size() + value.size() + punctuation.size();
    return size;
}

} // namespace

std::string fault_in(const request& wanted) {
    if (head_size_of(wanted) > max_head_size)
        return "its method, URL and headers come to more than 256 KiB";
    if (!ext::is_token(wanted.method)) return "the method is not a token";
    if (wanted.url.contains('\0')) return "the URL holds a null character";
    if (wanted.source && !wanted.body.empty()) return "it has both a body and a source";
    if (wanted.source_size && !wanted.source) return "it has a source_size but no source";
    if (wanted.source_size > std::uint64_t{std::numeric_limits<curl_off_t>::max()})
        return "source_size is too large";
    if (wanted.method == "HEAD" && has_body(wanted)) return "HEAD takes no body";
    for (const auto& [name, value] : wanted.headers) {
        if (!ext::is_token(name)) return "the name of a header is not a token";
        if (!ext::is_header_value(value))
            return "the value of " + name + " holds a control character";
        if (ext::same_in_any_case(name, "Content-Length") ||
            ext::same_in_any_case(name, "Transfer-Encoding"))
            return name + " follows from the body, and cannot be set";
    }
    return {};
}

bool has_escaped_dot_segment(std::string_view path) noexcept {
    constexpr std::array<std::string_view, 4> spellings{"%2E", "%2E%2E", ".%2E", "%2E."};
    while (!path.empty()) {
        const std::string_view segment = ext::take_until(path, '/');
        const auto spells = [&](auto each) { return ext::same_in_any_case(segment, each); };
        if (std::ranges::any_of(spellings, spells)) return true;
    }
    return false;
}

} // namespace gort::curl::detail
