#include "output/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>

namespace gort::trace_tool {
namespace {

struct time_unit {
    nanos size;
    const char* name;
};

time_unit unit_for(double nanoseconds) {
    if (nanoseconds >= 1e9) return {1'000'000'000, "s"};
    if (nanoseconds >= 1e6) return {1'000'000, "ms"};
    return nanoseconds >= 1e3 ? time_unit{1'000, "us"} : time_unit{1, "ns"};
}

std::string fixed_text(double value, int decimals) {
    std::array<char, 400> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                         std::chars_format::fixed, decimals)
                               .ptr};
}

std::string ascii_json(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

/// The length of the control character, line separator or override of direction that starts `text`.
std::size_t control_length(std::string_view text) {
    const auto starts_between = [&](std::string_view low, std::string_view high) {
        const std::string_view start = text.substr(0, low.size());
        return start >= low && start <= high;
    };
    if (static_cast<unsigned char>(text.front()) < 0x20 || text.front() == 0x7f) return 1;
    if (starts_between("\xc2\x80", "\xc2\x9f")) return 2;
    // NOLINTNEXTLINE(misc-misleading-bidirectional): those are the characters to find
    if (starts_between("\u2028", "\u202e") || starts_between("\u2066", "\u2069")) return 3;
    return 0;
}

} // namespace

std::string valid_utf8(std::string_view text) {
    if (std::ranges::all_of(text, [](unsigned char next) { return next < 0x80; })) {
        return std::string(text);
    }
    return nlohmann::json::parse(ascii_json(text)).get<std::string>();
}

std::string printable(std::string_view text) {
    const std::string valid = valid_utf8(text);
    std::string safe;
    for (std::string_view rest = valid; !rest.empty();) {
        const std::size_t length = control_length(rest);
        if (length == 0) {
            safe += rest.front();
        } else {
            const std::string quoted = ascii_json(rest.substr(0, length));
            safe.append(quoted, 1, quoted.size() - 2);
        }
        rest.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return safe;
}

std::string duration_text(double nanoseconds) {
    const time_unit unit = unit_for(nanoseconds);
    const double value = nanoseconds / static_cast<double>(unit.size);
    const int decimals = unit.size == 1 || value >= 100 ? 0 : value >= 10 ? 1 : 2;
    return fixed_text(value, decimals) + ' ' + unit.name;
}

std::string moment_text(nanos time) {
    const time_unit unit = unit_for(static_cast<double>(time));
    std::string fraction = std::to_string(unit.size + time % unit.size);
    fraction.front() = '.';
    fraction.erase(fraction.find_last_not_of('0') + 1);
    return std::to_string(time / unit.size) + (fraction == "." ? "" : fraction) + unit.name;
}

std::string count_text(std::uint64_t count) {
    std::string digits = std::to_string(count);
    for (std::size_t left = digits.size(); left > 3; left -= 3) digits.insert(left - 3, 1, ',');
    return digits;
}

std::string site_text(const source_site& site) {
    if (site.file.empty()) return "(unknown)";
    std::size_t slash = site.file.rfind('/');
    if (slash != std::string::npos && slash > 0) slash = site.file.rfind('/', slash - 1);
    return site.file.substr(slash == std::string::npos ? 0 : slash + 1) + ':' +
           std::to_string(site.line);
}

std::string goroutine_text(const goroutine_facts& goroutine) {
    return (goroutine.name.empty() ? "goroutine" : goroutine.name) + " #" +
           std::to_string(goroutine.id);
}

json::json(double value) : text_(fixed_text(value, 0)) {}

json::json(const std::string& text) {
    for (const char next : ascii_json(text)) {
        if (next == '<') {
            text_ += "\\u003c";
        } else {
            text_ += next;
        }
    }
}

char json::reopen() {
    const char closer = text_.back();
    text_.pop_back();
    if (text_.size() > 1) text_ += ',';
    return closer;
}

json& json::add(std::string_view key, const json& value) {
    const char closer = reopen();
    text_.append(1, '"').append(key).append("\":").append(value.text_) += closer;
    return *this;
}

json& json::push(const json& value) {
    const char closer = reopen();
    text_.append(value.text_) += closer;
    return *this;
}

} // namespace gort::trace_tool
