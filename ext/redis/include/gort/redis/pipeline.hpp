// Commands that travel together.
//
//     gort::redis::pipeline batch;
//     for (const auto& [key, value] : pairs) batch.add({"SET", key, value});
//     const auto replies = redis.run(ctx, batch);
#pragma once

#include <gort/redis/argument.hpp>
#include <gort/redis/error.hpp>

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>

namespace gort::redis {

/// Copies its commands, and can be run any number of times.
class pipeline {
public:
    /// If the command is invalid, running the pipeline fails and sends nothing.
    pipeline& add(command words);
    pipeline& add(std::initializer_list<argument> words) { return add(command(words)); }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
    void clear() { *this = {}; }

private:
    friend class client;

    std::string bytes_;
    std::size_t size_ = 0;
    bool may_block_ = false;
    std::optional<error> refusal_;
    std::optional<error> refusal_unless_session_;
};

} // namespace gort::redis
