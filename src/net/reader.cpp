#include <gort/net/reader.hpp>

#include "net/read_until_full.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace gort::net {
namespace {

constexpr std::size_t first_capacity = 512;
/// A busy stream's buffer grows to this, to save system calls. Only a long line takes it further.
constexpr std::size_t busy_capacity = std::size_t{16} << 10;

} // namespace

reader& reader::operator=(reader&& other) noexcept {
    source_ = std::move(other.source_);
    limit_ = other.limit_;
    buffer_ = std::exchange(other.buffer_, {});
    begin_ = std::exchange(other.begin_, 0);
    end_ = std::exchange(other.end_, 0);
    was_filled_ = other.was_filled_;
    return *this;
}

void reader::discard(std::size_t count) noexcept {
    begin_ += std::min(count, end_ - begin_);
}

result<std::string_view> reader::read_until(const context& ctx, std::string_view delimiter,
                                            site where) {
    if (delimiter.empty()) throw std::invalid_argument("gort: a delimiter cannot be empty");
    const result<std::size_t> length = find(ctx, delimiter, limit_, where);
    if (!length) return std::unexpected(length.error());
    const std::string_view text = buffered().substr(0, *length);
    discard(*length + delimiter.size());
    return text;
}

result<std::string_view> reader::read_line(const context& ctx, site where) {
    const std::size_t with_return = std::max(limit_, limit_ + 1); // the limit may be the maximum
    const result<std::size_t> length = find(ctx, "\n", with_return, where);
    if (!length) return std::unexpected(length.error());
    std::string_view line = buffered().substr(0, *length);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.size() > limit_) return std::unexpected(errc::too_long);
    discard(*length + 1);
    return line;
}

result<std::size_t> reader::find(const context& ctx, std::string_view delimiter, std::size_t latest,
                                 site where) {
    if (const std::error_code error = ctx.err()) return std::unexpected(error);
    for (std::size_t from = 0;;) {
        const std::string_view text = buffered();
        const std::size_t found = text.find(delimiter, from);
        if (found != std::string_view::npos && found <= latest) return found;
        from = text.size() - std::min(text.size(), delimiter.size() - 1);
        if (from > latest) return std::unexpected(errc::too_long);
        if (const result<void> more = fill(ctx, where); !more) {
            const bool cut_short = more.error() == errc::end_of_stream && !text.empty();
            return std::unexpected(cut_short ? errc::truncated : more.error());
        }
    }
}

result<void> reader::fill(const context& ctx, site where) {
    if (begin_ != 0) {
        std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
        end_ -= std::exchange(begin_, 0);
    }
    if (end_ == buffer_.size() || (was_filled_ && buffer_.size() < busy_capacity)) {
        buffer_.resize(std::max(2 * buffer_.size(), first_capacity));
    }
    const result<std::size_t> size = source_.read(ctx, mutable_buffer(buffer_).after(end_), where);
    was_filled_ = size && end_ + *size == buffer_.size();
    if (!size) return std::unexpected(size.error());
    end_ += *size;
    return {};
}

result<std::size_t> reader::read(const context& ctx, mutable_buffer into, site where) {
    if (into.size() == 0) return 0;
    if (const std::error_code error = ctx.err()) return std::unexpected(error);
    if (begin_ == end_) {
        if (into.size() >= std::max(buffer_.size(), first_capacity)) {
            return source_.read(ctx, into, where);
        }
        if (const result<void> more = fill(ctx, where); !more) return std::unexpected(more.error());
    }
    const std::size_t size = buffered().copy(reinterpret_cast<char*>(into.data()), into.size());
    discard(size);
    return size;
}

transfer_result reader::read_exactly(const context& ctx, mutable_buffer into, site where) {
    return detail::read_until_full(into,
                                   [&](mutable_buffer rest) { return read(ctx, rest, where); });
}

} // namespace gort::net
