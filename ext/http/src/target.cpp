#include "target.hpp"

#include "text.hpp"

#include <gort/http/handler.hpp>

namespace gort::http::detail {
namespace {

/// The byte that the escape at the start of `text` stands for.
char unescape(std::string_view text) {
    const auto byte = text.size() >= 3 ? to_number(text.substr(1, 2), 16) : std::nullopt;
    if (!byte) throw error(400, "the target has a % without two hexadecimal digits");
    return static_cast<char>(*byte);
}

void append_decoded(std::string& out, std::string_view text, char plus) {
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '%') {
            out += unescape(text.substr(at));
            at += 2;
        } else {
            out += text[at] == '+' ? plus : text[at];
        }
    }
}

/// Removes the scheme and the host from a whole URL, and returns the host.
std::string_view take_host(std::string_view& url) {
    const std::string_view scheme = take_until(url, ':');
    const bool known = same_in_any_case(scheme, "http") || same_in_any_case(scheme, "https");
    if (!known || !url.starts_with("//")) throw error(400, "the target is not a path or a URL");
    url.remove_prefix(2);
    const std::string_view host = url.substr(0, url.find_first_of("/?"));
    if (host.empty() || !is_host(host)) throw error(400, "the target's host is malformed");
    url.remove_prefix(host.size());
    return host;
}

} // namespace

bool is_host(std::string_view text) noexcept {
    static constexpr alphabet host("-._~%!$&'()*+,;=:[]");
    return host.spells(text);
}

target_parts parse_target(std::string_view target, std::string& storage) {
    target_parts parts;
    if (target == "*") {
        parts.path = parts.raw_path = target;
        return parts;
    }
    if (target.contains('#')) throw error(400, "the target has a fragment");
    if (!target.starts_with('/')) parts.host = take_host(target);
    parts.raw_path = take_until(target, '?');
    if (parts.raw_path.empty()) parts.raw_path = "/";
    parts.query = target;
    for (auto at = target.find('%'); at != std::string_view::npos; at = target.find('%', at + 1)) {
        unescape(target.substr(at));
    }

    parts.path = parts.raw_path;
    if (parts.path.contains('%')) {
        storage.clear();
        append_decoded(storage, parts.raw_path, '+');
        if (storage.contains('\0')) throw error(400, "the path has a null byte");
        parts.path = storage;
    }
    // Clients resolve these before they ask, so one that arrives is meant to get out of somewhere.
    for (std::string_view rest = parts.path; !rest.empty();) {
        const std::string_view segment = take_until(rest, '/');
        if (segment == "." || segment == "..") throw error(400, "the path has a . or .. segment");
    }
    return parts;
}

std::pair<std::string_view, std::string_view> take_parameter(std::string_view& query) noexcept {
    std::string_view value = take_until(query, '&');
    const std::string_view name = take_until(value, '=');
    return {name, value};
}

std::string decode_parameter(std::string_view text) {
    std::string decoded;
    append_decoded(decoded, text, ' ');
    return decoded;
}

std::string_view path_cursor::take() noexcept {
    const std::string_view raw = raw_.substr(0, raw_.find('/', 1));
    const auto escapes = static_cast<std::size_t>(std::ranges::count(raw, '%'));
    const std::string_view decoded = decoded_.substr(0, raw.size() - 2 * escapes);
    raw_.remove_prefix(raw.size());
    decoded_.remove_prefix(decoded.size());
    return decoded.substr(1);
}

} // namespace gort::http::detail
