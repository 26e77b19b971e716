// How gort reports failure: what a correct program must expect is a value, misuse is an exception.
#pragma once

#include <gort/detail/errno.hpp>

#include <expected>
#include <stdexcept>
#include <system_error>
#include <type_traits>

namespace gort {

// NOLINTNEXTLINE(performance-enum-size): std::error_code stores an int
enum class errc { closed = 1, would_block, cancelled, deadline_exceeded };

/// Codes of this category also compare equal to the matching std::errc, where there is one.
const std::error_category& error_category() noexcept;

inline std::error_code make_error_code(errc code) noexcept {
    return {static_cast<int>(code), error_category()};
}

template <class T>
using result = std::expected<T, std::error_code>;

/// Thrown by a plain send on, or a close of, a closed channel.
class closed_error : public std::logic_error {
public:
    using std::logic_error::logic_error;
};

} // namespace gort

template <>
struct std::is_error_code_enum<gort::errc> : std::true_type {};
