// Commands to bytes, and bytes to replies. hiredis parses, and touches no socket. Its encoder is
// not used: it prints each length with sprintf, which costs a client a fifth of its rate.
#pragma once

#include <gort/redis/argument.hpp>
#include <gort/redis/error.hpp>
#include <gort/redis/reply.hpp>

#include <array>
#include <memory>
#include <string_view>
#include <vector>

struct redisReader;
struct redisReadTask;

namespace gort::redis::detail {

class encoded_command {
public:
    explicit encoded_command(command words);
    encoded_command(const encoded_command&) = delete;
    encoded_command& operator=(const encoded_command&) = delete;

    [[nodiscard]] std::string_view bytes() const noexcept { return bytes_; }

private:
    std::array<char, 256> small_;
    std::unique_ptr<char[]> large_;
    std::string_view bytes_; // in one of those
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
    static void* refuse(const redisReadTask* task, const char* why) noexcept;

    redisReader* reader_;
    const char* refusal_ = nullptr; // hiredis takes any for want of memory
    reply unfinished_;
};

} // namespace gort::redis::detail
