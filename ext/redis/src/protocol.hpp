// Commands to bytes, and bytes to replies. hiredis does both, and touches no socket.
#pragma once

#include <gort/redis/argument.hpp>
#include <gort/redis/error.hpp>
#include <gort/redis/reply.hpp>

#include <memory>
#include <string_view>
#include <vector>

struct redisReader;
struct redisReadTask;

namespace gort::redis::detail {

class encoded_command {
public:
    /// The words must be within max_command_size.
    explicit encoded_command(command words);
    encoded_command(const encoded_command&) = delete;
    encoded_command& operator=(const encoded_command&) = delete;
    ~encoded_command();

    [[nodiscard]] std::string_view bytes() const noexcept { return {data_, size_}; }

private:
    char* data_ = nullptr;
    std::size_t size_ = 0;
};

class reply_parser {
public:
    reply_parser();
    reply_parser(const reply_parser&) = delete;
    reply_parser& operator=(const reply_parser&) = delete;
    ~reply_parser();

    /// Appends the replies that `bytes` complete, also those before a failure, which is final.
    [[nodiscard]] result<void> feed(std::string_view bytes, std::vector<reply>& replies);

private:
    template <class Fill>
    static void* build(const redisReadTask* task, reply_kind kind, Fill fill) noexcept;

    redisReader* reader_;
    reply unfinished_;
};

} // namespace gort::redis::detail
