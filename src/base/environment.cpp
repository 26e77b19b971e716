#include "base/environment.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace gort::detail {

std::string_view text_from_environment(const char* variable) noexcept {
    const char* setting = secure_getenv(variable);
    std::string_view text = setting != nullptr ? setting : "";
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::optional<std::uint64_t> number_from_environment(const char* variable, std::uint64_t least,
                                                     std::uint64_t most) {
    const std::string_view text = text_from_environment(variable);
    if (text.empty()) return std::nullopt;

    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end() || number < least || number > most) {
        throw std::invalid_argument(std::string("gort: ") + variable +
                                    " must be a whole number from " + std::to_string(least) +
                                    " to " + std::to_string(most) + ", not \"" + std::string(text) +
                                    '"');
    }
    return number;
}

std::optional<nanos> interval_from_environment(const char* variable) {
    const std::string_view text = text_from_environment(variable);
    if (text.empty()) return std::nullopt;

    constexpr std::array<std::pair<std::string_view, nanos>, 4> units{
        {{"ms", millisecond}, {"s", second}, {"m", 60 * second}, {"h", 3600 * second}}};
    double number = 0;
    const std::string_view unit(std::from_chars(text.begin(), text.end(), number).ptr, text.end());
    for (const auto& [name, length] : units) {
        const double interval = number * static_cast<double>(length);
        if (unit == name && interval >= millisecond && interval <= 86'400.0 * second) {
            return static_cast<nanos>(interval);
        }
    }
    throw std::invalid_argument(std::string("gort: ") + variable +
                                " must be a time from 1ms to 24h, such as 250ms or 1s, not \"" +
                                std::string(text) + '"');
}

} // namespace gort::detail
