// How calls to Redis fail.
//
// A command that fails with errc::outcome_unknown may have run. After errc::rejected or
// errc::unexpected_reply, Redis has answered. Any other failure means that it did not run.
#pragma once

#include <gort/error.hpp>

#include <expected>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

namespace gort::redis {

// NOLINTNEXTLINE(performance-enum-size): std::error_code stores an int
enum class errc {
    unavailable = 1,       ///< There was no connection to send it on.
    authentication_failed, ///< The password is wrong or missing.
    outcome_unknown,       ///< It was sent, and no reply came. It is not sent again.
    rejected,              ///< Redis replied with an error.
    aborted,               ///< A watched key changed, so the transaction did not run.
    invalid_command,       ///< It is empty or too large, or would upset its connection.
    unexpected_reply,      ///< The reply is not of the kind that the call needs.
    protocol_error,        ///< Only ever a cause: the server's bytes made no sense.
};

const std::error_category& error_category() noexcept;

inline std::error_code make_error_code(errc code) noexcept {
    return {static_cast<int>(code), error_category()};
}

} // namespace gort::redis

template <>
struct std::is_error_code_enum<gort::redis::errc> : std::true_type {};

namespace gort::redis {

/// Compares equal both to its code and to its cause, and converts to its code.
class error {
public:
    explicit error(std::error_code code, std::string detail = {},
                   std::error_code cause = {}) noexcept
        : code_(code), cause_(cause), detail_(std::move(detail)) {}

    /// One of redis::errc or of gort::errc.
    [[nodiscard]] std::error_code code() const noexcept { return code_; }
    /// What lay behind it, if anything: the context's error, or the network's.
    [[nodiscard]] std::error_code cause() const noexcept { return cause_; }
    /// For errc::rejected, Redis's own words, such as "WRONGTYPE Operation against a key ...".
    [[nodiscard]] const std::string& detail() const noexcept { return detail_; }
    [[nodiscard]] std::string message() const;

    operator std::error_code() const noexcept { return code_; }
    bool operator==(const std::error_code& other) const noexcept {
        return code_ == other || (cause_ && cause_ == other);
    }
    bool operator==(const std::error_condition& other) const noexcept {
        return code_ == other || (cause_ && cause_ == other);
    }

private:
    std::error_code code_;
    std::error_code cause_;
    std::string detail_;
};

template <class T>
using result = std::expected<T, error>;

} // namespace gort::redis
