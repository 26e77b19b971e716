#include "html.hpp"

#include <libxml/HTMLparser.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>

namespace crawler {
namespace {

using namespace std::string_view_literals;

constexpr std::array elements_with_href{"a"sv, "area"sv, "link"sv};
constexpr std::array elements_with_src{"audio"sv,  "embed"sv,  "frame"sv, "iframe"sv, "img"sv,
                                       "script"sv, "source"sv, "track"sv, "video"sv};

std::string_view text_of(const xmlChar* text) {
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

std::optional<std::string_view> attribute(const xmlChar** pairs, std::string_view name) {
    for (; pairs != nullptr && pairs[0] != nullptr; pairs += 2) {
        if (text_of(pairs[0]) == name) return text_of(pairs[1]);
    }
    return std::nullopt;
}

// NOLINTNEXTLINE(bugprone-exception-escape): it must not unwind through C
void on_element(void* parser, const xmlChar* name, const xmlChar** attributes) noexcept {
    page_links& found = *static_cast<page_links*>(static_cast<htmlParserCtxt*>(parser)->_private);
    const std::string_view element = text_of(name);
    const auto is_among = [&](const auto& names) {
        return std::ranges::count(names, element) != 0;
    };
    const auto href = attribute(attributes, "href");
    const auto source = attribute(attributes, "src");
    // These name a server, not a resource.
    const std::string_view relation = attribute(attributes, "rel").value_or("");
    if (relation.contains("preconnect") || relation.contains("dns-prefetch")) return;

    if (href && element == "base" && !found.base) found.base = *href;
    if (href && is_among(elements_with_href)) found.links.emplace(*href);
    if (source && is_among(elements_with_src)) found.links.emplace(*source);
}

/// Empty leaves it to the page's own declaration.
std::string encoding_of(const std::string& page, const std::string& content_type) {
    if (const char* parameter = ::strcasestr(content_type.c_str(), "charset=")) {
        std::string name(parameter + "charset="sv.size());
        std::erase(name, '"');
        return name.substr(0, name.find_first_of("; "));
    }
    return xmlCheckUTF8(reinterpret_cast<const xmlChar*>(page.c_str())) != 0 ? "UTF-8" : "";
}

} // namespace

bool is_html(const std::string& content_type) {
    return std::ranges::any_of(std::array{"text/html", "application/xhtml+xml"}, [&](auto type) {
        return ::strncasecmp(content_type.c_str(), type, std::strlen(type)) == 0;
    });
}

page_links links_in(const std::string& page, const std::string& content_type) {
    [[maybe_unused]] static const bool started = (xmlInitParser(), true);
    const std::unique_ptr<htmlParserCtxt, decltype(&htmlFreeParserCtxt)> parser(htmlNewParserCtxt(),
                                                                                htmlFreeParserCtxt);
    if (!parser) throw std::bad_alloc();

    // With no other handler it builds no tree, and so has no limit on depth.
    page_links found;
    *parser->sax = {};
    parser->sax->startElement = on_element;
    parser->_private = &found;

    const std::string encoding = encoding_of(page, content_type);
    const int options = HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
                        (encoding.empty() ? 0 : HTML_PARSE_IGNORE_ENC);
    xmlFreeDoc(htmlCtxtReadMemory(parser.get(), page.data(), static_cast<int>(page.size()), nullptr,
                                  encoding.empty() ? nullptr : encoding.c_str(), options));
    return found;
}

} // namespace crawler
