#pragma once

#include "base/nanos.hpp"

#include <cstdint>
#include <optional>
#include <string_view>

namespace gort::detail {

/// Without the blanks around it, such as the carriage return of a file saved on Windows. Empty if
/// the variable is unset, and in a set-user-ID program.
std::string_view text_from_environment(const char* variable) noexcept;

/// Empty if the text is. Throws std::invalid_argument if it is malformed.
std::optional<std::uint64_t> number_from_environment(const char* variable, std::uint64_t least,
                                                     std::uint64_t most);

/// The same for a time with a unit, such as "250ms", from a millisecond to a day.
std::optional<nanos> interval_from_environment(const char* variable);

} // namespace gort::detail
