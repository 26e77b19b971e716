#pragma once

#include <cstdint>
#include <optional>

namespace gort::detail {

/// Empty if the variable is unset or blank. Blanks around the number, such as the carriage return
/// of a file saved on Windows, are ignored. Throws std::invalid_argument if it is malformed.
std::optional<std::uint64_t> number_from_environment(const char* variable, std::uint64_t least,
                                                     std::uint64_t most);

} // namespace gort::detail
