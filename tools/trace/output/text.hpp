// The traced program's texts are arbitrary bytes. These make them safe for where they go.
#pragma once

#include "replay/story.hpp"

#include <concepts>
#include <string>
#include <string_view>

namespace gort::trace_tool {

/// With U+FFFD for what is not UTF-8.
[[nodiscard]] std::string valid_utf8(std::string_view text);
/// Also with escapes for what would command a terminal, or reorder its line.
[[nodiscard]] std::string printable(std::string_view text);

/// Three significant digits and a unit, such as "1.25 ms".
[[nodiscard]] std::string duration_text(double nanoseconds);
/// Exact, and as --from and --to take it, such as "1.2505ms".
[[nodiscard]] std::string moment_text(nanos time);
/// Such as "1,250,000".
[[nodiscard]] std::string count_text(std::uint64_t count);
/// Such as "server/main.cpp:12". These two are not yet safe.
[[nodiscard]] std::string site_text(const source_site& site);
[[nodiscard]] std::string goroutine_text(const goroutine_facts& goroutine);

/// A JSON value, as plain ASCII without "<": it is safe in a script element and on a terminal.
class json {
public:
    json(std::nullptr_t) : text_("null") {}
    json(bool value) : text_(value ? "true" : "false") {}
    json(std::integral auto value) : text_(std::to_string(value)) {}
    template <class Enum>
        requires std::is_enum_v<Enum>
    json(Enum value) : json(std::to_underlying(value)) {}
    /// Rounded to a whole number.
    json(double value);
    json(const std::string& text);
    json(const char* text) : json(std::string(text)) {}

    static json object() { return json(verbatim{}, "{}"); }
    static json array() { return json(verbatim{}, "[]"); }
    /// For a text that needs no escapes.
    static json plain(const std::string& text) { return json(verbatim{}, '"' + text + '"'); }

    /// The key must need no escapes.
    json& add(std::string_view key, const json& value);
    json& push(const json& value);
    [[nodiscard]] const std::string& text() const { return text_; }

private:
    struct verbatim {};
    json(verbatim /*tag*/, std::string text) : text_(std::move(text)) {}
    char reopen();

    std::string text_;
};

} // namespace gort::trace_tool
