#include "url.hpp"

#include <curl/curl.h>

#include <cctype>
#include <memory>
#include <new>

namespace crawler {
namespace {

std::string lower_case(std::string text) {
    for (char& letter : text)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return text;
}

/// As a browser reads it, and without its fragment.
std::string tidied(std::string_view link) {
    std::string text(link.substr(0, link.find('#')));
    std::erase_if(text, [](char each) { return each == '\t' || each == '\n' || each == '\r'; });
    text.erase(text.find_last_not_of(' ') + 1);
    return text.erase(0, text.find_first_not_of(' '));
}

/// A browser takes "%2e%2e" in a path for "..".
std::string with_plain_dots(std::string text) {
    for (std::size_t at = 0; at < text.size() && text[at] != '?'; ++at) {
        if (text.compare(at, 3, "%2e") == 0 || text.compare(at, 3, "%2E") == 0)
            text.replace(at, 3, 1, '.');
    }
    return text;
}

std::string part_of(CURLU* parsed, CURLUPart part, unsigned flags = 0) {
    char* text = nullptr;
    curl_url_get(parsed, part, &text, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
    return text != nullptr ? text : "";
}

} // namespace

bool is_web_link(std::string_view link) {
    const std::string text = lower_case(tidied(link));
    const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-.");
    const bool has_scheme = end != std::string::npos && text[end] == ':' && text[0] >= 'a';
    return !has_scheme || text.starts_with("http:") || text.starts_with("https:");
}

std::expected<url, std::string> resolve(const std::string& base, std::string_view link) {
    if (!is_web_link(link)) return std::unexpected("Not http or https");
    const std::string tidy = tidied(link);
    if (tidy.size() > longest_url) return std::unexpected(std::string(url_too_long));
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
    if (!parsed) throw std::bad_alloc();
    for (const std::string& step : {base, with_plain_dots(tidy)}) {
        if (step.empty()) continue;
        if (const CURLUcode fault = curl_url_set(parsed.get(), CURLUPART_URL, step.c_str(),
                                                 CURLU_URLENCODE | CURLU_ALLOW_SPACE))
            return std::unexpected(curl_url_strerror(fault));
    }
    const std::string host = lower_case(part_of(parsed.get(), CURLUPART_HOST));
    if (host.empty()) return std::unexpected(curl_url_strerror(CURLUE_NO_HOST));
    if (const CURLUcode fault = curl_url_set(parsed.get(), CURLUPART_HOST, host.c_str(), 0))
        return std::unexpected(curl_url_strerror(fault));
    std::string text = part_of(parsed.get(), CURLUPART_URL, CURLU_NO_DEFAULT_PORT);
    if (text.size() > longest_url) return std::unexpected(std::string(url_too_long));
    return url{std::move(text), host,
               part_of(parsed.get(), CURLUPART_SCHEME) + "://" + host + ':' +
                   part_of(parsed.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT)};
}

} // namespace crawler
