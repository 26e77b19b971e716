#include "exposition.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace gort::prometheus::detail {
namespace {

/// Of the character that `text` begins with. Zero if that is not well-formed UTF-8.
std::size_t character_length(std::string_view text) noexcept {
    const auto byte = [text](std::size_t place) -> unsigned {
        return place < text.size() ? static_cast<unsigned char>(text[place]) : 0;
    };
    const unsigned lead = byte(0);
    if (lead < 0x80) return 1;
    if (lead < 0xc2 || lead > 0xf4) return 0;
    const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    // The second byte's range rules out overlong forms, surrogates, and what is beyond U+10FFFF.
    const unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (byte(1) < least || byte(1) > most) return 0;
    for (std::size_t place = 2; place < length; ++place) {
        if ((byte(place) & 0xc0U) != 0x80) return 0;
    }
    return length;
}

/// Prometheus drops a whole scrape for one byte that is not UTF-8.
void append_escaped(std::string& out, std::string_view text, bool is_quoted) {
    while (!text.empty()) {
        const std::size_t length = character_length(text);
        const char first = text.front();
        if (length == 0 || first == '\0') {
            out += "\xef\xbf\xbd";
        } else if (first == '\n') {
            out += "\\n";
        } else {
            if (first == '\\' || (first == '"' && is_quoted)) out += '\\';
            out += text.substr(0, length);
        }
        text.remove_prefix(length == 0 ? 1 : length);
    }
}

std::string number_text(double value) {
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
    const bool is_whole = std::abs(value) < 1e15 && value == std::trunc(value);
    std::array<char, 32> text;
    const auto format = is_whole ? std::chars_format::fixed : std::chars_format::general;
    return {text.data(), std::to_chars(text.begin(), text.end(), value, format).ptr};
}

} // namespace

void append_label(std::string& labels, std::string_view name, std::string_view value) {
    if (!labels.empty()) labels += ',';
    labels.append(name).append("=\"");
    append_escaped(labels, value, true);
    labels += '"';
}

void exposition::begin(std::string_view name, metric_type type, std::string_view help) {
    constexpr std::array type_names{" counter\n", " gauge\n", " histogram\n"};
    name_ = name;
    text_.append("# HELP ").append(name).append(" ");
    append_escaped(text_, help, false);
    text_.append("\n# TYPE ").append(name).append(type_names[std::to_underlying(type)]);
}

void exposition::add(std::string_view labels, double value) {
    add_line({}, labels, value);
}

void exposition::add_histogram(std::string_view labels, std::span<const double> bounds,
                               std::span<const std::uint64_t> counts, double sum) {
    std::uint64_t total = 0;
    for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
        total += counts[bucket];
        const double bound =
            bucket < bounds.size() ? bounds[bucket] : std::numeric_limits<double>::infinity();
        std::string with_bound(labels);
        append_label(with_bound, "le", number_text(bound));
        add_line("_bucket", with_bound, static_cast<double>(total));
    }
    add_line("_sum", labels, sum);
    add_line("_count", labels, static_cast<double>(total));
}

void exposition::add_line(std::string_view suffix, std::string_view labels, double value) {
    text_.append(name_).append(suffix);
    if (!labels.empty()) text_.append("{").append(labels).append("}");
    text_.append(" ").append(number_text(value)).append("\n");
}

} // namespace gort::prometheus::detail
