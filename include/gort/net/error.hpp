// How network calls fail.
//
// A code is one of net::errc, of gort::errc (closed, cancelled, deadline_exceeded), or the
// kernel's, which compares equal to std::errc. Two error types add to the code; both compare as it
// does and convert to it, so that a function that returns gort::result can pass them on.
#pragma once

#include <gort/error.hpp>

#include <cstddef>
#include <expected>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

namespace gort::net {

// NOLINTNEXTLINE(performance-enum-size): std::error_code stores an int
enum class errc {
    end_of_stream = 1, ///< The peer has sent all that it will.
    truncated,         ///< The stream ended part of the way through what was asked for.
    too_long,          ///< A reader found no delimiter within its limit.
    missing_port,
    invalid_port,
    invalid_host,
    invalid_path,
    wrong_protocol,
    no_such_host,
    no_such_service,
    no_suitable_address, ///< The host has none of the family that the protocol asks for.
    lookup_unavailable,  ///< The name servers failed, perhaps only for now.
};

const std::error_category& error_category() noexcept;

inline std::error_code make_error_code(errc code) noexcept {
    return {static_cast<int>(code), error_category()};
}

} // namespace gort::net

template <>
struct std::is_error_code_enum<gort::net::errc> : std::true_type {};

namespace gort::detail {

class coded_error {
public:
    explicit coded_error(std::error_code code) noexcept : code_(code) {}

    [[nodiscard]] std::error_code code() const noexcept { return code_; }
    operator std::error_code() const noexcept { return code_; }

    bool operator==(const std::error_code& other) const noexcept { return code_ == other; }
    bool operator==(const std::error_condition& other) const noexcept { return code_ == other; }

private:
    std::error_code code_;
};

} // namespace gort::detail

namespace gort::net {

/// Why a socket could not be opened, or a name looked up.
class setup_error : public detail::coded_error {
public:
    setup_error(std::error_code code, std::string attempt) noexcept
        : coded_error(code), attempt_(std::move(attempt)) {}

    /// Such as "dial tcp localhost:80 (127.0.0.1:80): Connection refused".
    [[nodiscard]] std::string message() const { return attempt_ + ": " + code().message(); }

private:
    std::string attempt_;
};

template <class T>
using setup_result = std::expected<T, setup_error>;

/// Why a write, or a read of an exact length, stopped short.
class transfer_error : public detail::coded_error {
public:
    transfer_error(std::error_code code, std::size_t transferred) noexcept
        : coded_error(code), transferred_(transferred) {}

    /// The bytes that went through first.
    [[nodiscard]] std::size_t transferred() const noexcept { return transferred_; }
    [[nodiscard]] std::string message() const {
        return code().message() + " after " + std::to_string(transferred_) + " bytes";
    }

private:
    std::size_t transferred_;
};

using transfer_result = std::expected<void, transfer_error>;

} // namespace gort::net
