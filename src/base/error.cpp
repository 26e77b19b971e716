#include <gort/error.hpp>

#include "base/immortal.hpp"

#include <string>

namespace gort {
namespace {

class category final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "gort"; }

    [[nodiscard]] std::string message(int code) const override {
        switch (static_cast<errc>(code)) {
        case errc::closed:
            return "closed";
        case errc::would_block:
            return "would block";
        case errc::cancelled:
            return "cancelled";
        case errc::deadline_exceeded:
            return "deadline exceeded";
        }
        return "unknown gort error";
    }

    [[nodiscard]] std::error_condition default_error_condition(int code) const noexcept override {
        switch (static_cast<errc>(code)) {
        case errc::would_block:
            return std::errc::operation_would_block;
        case errc::cancelled:
            return std::errc::operation_canceled;
        case errc::deadline_exceeded:
            return std::errc::timed_out;
        case errc::closed:
            break;
        }
        return {code, *this};
    }
};

constinit detail::immortal<category> the_category;

} // namespace

const std::error_category& error_category() noexcept {
    return the_category.instance;
}

} // namespace gort
