#include "protocol.hpp"

#include <hiredis.h>

#include <array>
#include <new>

namespace gort::redis::detail {
namespace {

long long format_into(char** target, command words, const char** starts, std::size_t* sizes) {
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string_view word = words[i].bytes();
        starts[i] = word.data();
        sizes[i] = word.size();
    }
    return redisFormatCommandArgv(target, static_cast<int>(words.size()), starts, sizes);
}

reply_kind kind_of_text(int type) {
    if (type == REDIS_REPLY_ERROR) return reply_kind::error;
    return type == REDIS_REPLY_STATUS ? reply_kind::status : reply_kind::string;
}

} // namespace

encoded_command::encoded_command(command words) {
    constexpr std::size_t few = 16;
    long long size = 0;
    if (words.size() <= few) {
        std::array<const char*, few> starts;
        std::array<std::size_t, few> sizes;
        size = format_into(&data_, words, starts.data(), sizes.data());
    } else {
        std::vector<const char*> starts(words.size());
        std::vector<std::size_t> sizes(words.size());
        size = format_into(&data_, words, starts.data(), sizes.data());
    }
    if (size < 0) throw std::bad_alloc();
    size_ = static_cast<std::size_t>(size);
}

encoded_command::~encoded_command() {
    redisFreeCommand(data_);
}

// An array grows as its elements arrive, so a length that the server only claims costs nothing. The
// pointers that hiredis keeps stay good: an array does not grow while its last element is open.
template <class Fill>
void* reply_parser::build(const redisReadTask* task, reply_kind kind, Fill fill) noexcept {
    try {
        reply& made = task->parent != nullptr
                          ? static_cast<reply*>(task->parent->obj)->elements_.emplace_back()
                          : static_cast<reply_parser*>(task->privdata)->unfinished_;
        made.kind_ = kind;
        fill(made);
        return &made;
    } catch (const std::bad_alloc&) {
        return nullptr; // which hiredis reports
    }
}

reply_parser::reply_parser() {
    static redisReplyObjectFunctions builders = [] {
        redisReplyObjectFunctions all{};
        all.createString = [](const redisReadTask* task, char* bytes, std::size_t size) {
            return build(task, kind_of_text(task->type),
                         [&](reply& made) { made.text_.append(bytes, size); });
        };
        all.createInteger = [](const redisReadTask* task, long long number) {
            return build(task, reply_kind::integer, [&](reply& made) { made.integer_ = number; });
        };
        // The type of the length depends on hiredis's version.
        all.createArray = [](const redisReadTask* task, auto /*length*/) {
            return build(task, reply_kind::array, [](reply&) {});
        };
        all.createNil = [](const redisReadTask* task) {
            return build(task, reply_kind::nil, [](reply&) {});
        };
        return all;
    }();
    reader_ = redisReaderCreateWithFunctions(&builders);
    if (reader_ == nullptr) throw std::bad_alloc();
    reader_->privdata = this;
}

reply_parser::~reply_parser() {
    redisReaderFree(reader_);
}

result<void> reply_parser::feed(std::string_view bytes, std::vector<reply>& replies) {
    if (redisReaderFeed(reader_, bytes.data(), bytes.size()) == REDIS_OK) {
        void* finished = nullptr;
        while (redisReaderGetReply(reader_, &finished) == REDIS_OK) {
            if (finished == nullptr) return {};
            replies.push_back(std::move(unfinished_));
            unfinished_.text_.clear();
            unfinished_.elements_.clear();
        }
    }
    return std::unexpected(error(errc::protocol_error, reader_->errstr));
}

} // namespace gort::redis::detail
