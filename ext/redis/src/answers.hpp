// Making sense of what Redis answers to a queue's commands.
#pragma once

#include <gort/redis/error.hpp>
#include <gort/redis/reply.hpp>

#include <algorithm>
#include <stdexcept>
#include <string_view>

namespace gort::redis::detail {

/// The first field of that name in a stream's entry, or null.
inline const std::string* field_of(const reply& entry, std::string_view name) {
    const std::vector<reply>& fields = entry[1].elements();
    for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
        if (fields[i].text() == name) return &fields[i + 1].text();
    }
    return nullptr;
}

/// What `read` makes of the answer, unless that is a failure or has another shape than it expects.
template <class T, class Answer, class Read>
result<T> interpret(const result<Answer>& answer, Read read) {
    if (!answer) return std::unexpected(answer.error());
    try {
        return read(*answer);
    } catch (const std::logic_error& mismatch) {
        return std::unexpected(error(errc::unexpected_reply, mismatch.what()));
    }
}

inline result<void> success_of(const result<reply>& answer) {
    if (!answer) return std::unexpected(answer.error());
    return {};
}

inline result<void> success_of(const result<std::vector<reply>>& answers) {
    if (!answers) return std::unexpected(answers.error());
    const auto refused = std::ranges::find_if(*answers, &reply::is_error);
    if (refused != answers->end()) return std::unexpected(error(errc::rejected, refused->text()));
    return {};
}

} // namespace gort::redis::detail
