#include "protocol.hpp"

#include <hiredis.h>

#include <charconv>
#include <new>

namespace gort::redis::detail {
namespace {

// Far beyond any command's reply, and shallow enough for a reply's destructor, which recurses.
constexpr int max_depth = 100;

constexpr std::size_t longest_number = 20;
/// Of the command, and of each word: a mark, a number and two ends of line.
constexpr std::size_t most_framing = 1 + longest_number + 4;

char* put_line_end(char* out) noexcept {
    *out++ = '\r';
    *out++ = '\n';
    return out;
}

char* put_length(char* out, char mark, std::size_t length) noexcept {
    *out++ = mark;
    return put_line_end(std::to_chars(out, out + longest_number, length).ptr);
}

int depth_of(const redisReadTask* task) noexcept {
    int depth = 0;
    for (; task != nullptr; task = task->parent) ++depth;
    return depth;
}

reply_kind kind_of_text(int type) {
    if (type == REDIS_REPLY_ERROR) return reply_kind::error;
    return type == REDIS_REPLY_STATUS ? reply_kind::status : reply_kind::string;
}

} // namespace

encoded_command::encoded_command(command words) {
    std::size_t room = most_framing;
    for (const argument& word : words) room += most_framing + word.bytes().size();
    if (room > small_.size()) large_ = std::make_unique_for_overwrite<char[]>(room);

    char* const start = large_ ? large_.get() : small_.data();
    char* end = put_length(start, '*', words.size());
    for (const argument& word : words) {
        const std::string_view text = word.bytes();
        end = put_length(end, '$', text.size());
        end = put_line_end(end + text.copy(end, text.size()));
    }
    bytes_ = {start, end};
}

void* reply_parser::refuse(const redisReadTask* task, const char* why) noexcept {
    static_cast<reply_parser*>(task->privdata)->refusal_ = why;
    return nullptr;
}

// An array grows as its elements arrive, so a length that the server only claims costs nothing. The
// pointers that hiredis keeps stay good: an array does not grow while its last element is open.
template <class Fill>
void* reply_parser::build(const redisReadTask* task, reply_kind kind, Fill fill) noexcept {
    // hiredis 0.14 refuses both of these itself.
    if (task->type > REDIS_REPLY_ERROR) return refuse(task, "a reply is not in RESP2");
    if (kind == reply_kind::array && depth_of(task) > max_depth) {
        return refuse(task, "a reply's arrays are nested more than 100 deep");
    }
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
#if HIREDIS_MAJOR >= 1
        // build() refuses these. Left out, they would pass for the reply before.
        all.createDouble = [](const redisReadTask* task, double, char*, std::size_t) {
            return build(task, reply_kind::nil, [](reply&) {});
        };
        all.createBool = [](const redisReadTask* task, int) {
            return build(task, reply_kind::nil, [](reply&) {});
        };
#endif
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
    return std::unexpected(
        error(errc::protocol_error, refusal_ != nullptr ? refusal_ : reader_->errstr));
}

} // namespace gort::redis::detail
