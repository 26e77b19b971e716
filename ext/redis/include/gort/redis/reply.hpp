// What Redis answers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace gort::redis {

namespace detail {
class reply_parser;
}

/// An error appears only inside an array, or among a pipeline's replies.
enum class reply_kind : std::uint8_t { nil, status, error, integer, string, array };

/// Asking a reply for what it does not hold throws std::logic_error.
class reply {
public:
    [[nodiscard]] reply_kind kind() const noexcept { return kind_; }
    [[nodiscard]] bool is_nil() const noexcept { return kind_ == reply_kind::nil; }
    [[nodiscard]] bool is_error() const noexcept { return kind_ == reply_kind::error; }

    /// Of a string, a status or an error.
    [[nodiscard]] const std::string& text() const& {
        expect_text();
        return text_;
    }
    [[nodiscard]] std::string text() && {
        expect_text();
        return std::move(text_);
    }

    [[nodiscard]] std::int64_t integer() const {
        expect(reply_kind::integer);
        return integer_;
    }

    [[nodiscard]] const std::vector<reply>& elements() const& {
        expect(reply_kind::array);
        return elements_;
    }
    [[nodiscard]] std::vector<reply> elements() && {
        expect(reply_kind::array);
        return std::move(elements_);
    }
    [[nodiscard]] const reply& operator[](std::size_t index) const { return elements().at(index); }

private:
    friend detail::reply_parser;

    void expect(reply_kind wanted) const {
        if (kind_ != wanted) throw_not(wanted);
    }
    void expect_text() const {
        if (kind_ != reply_kind::status && kind_ != reply_kind::error) expect(reply_kind::string);
    }
    [[noreturn]] void throw_not(reply_kind wanted) const;

    reply_kind kind_ = reply_kind::nil;
    std::int64_t integer_ = 0;
    std::string text_;
    std::vector<reply> elements_;
};

} // namespace gort::redis
