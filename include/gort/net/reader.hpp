// Reading a stream by lines, or up to any delimiter.
//
//     gort::net::reader lines(client, 1024);
//     while (const auto line = lines.read_line(ctx)) handle(*line);
//
// One goroutine uses a reader at a time. The text that it returns is valid until its next read. A
// line that fails consumes nothing, so after a timeout the next call goes on with the same line.
#pragma once

#include <gort/context.hpp>
#include <gort/net/buffer.hpp>
#include <gort/net/connection.hpp>

#include <cstddef>
#include <source_location>
#include <string_view>
#include <utility>
#include <vector>

namespace gort::net {

class reader {
public:
    using site = std::source_location;

    static constexpr std::size_t default_limit = std::size_t{64} << 10;

    /// `limit` is the longest text that it returns. The buffer starts small, and grows if need be.
    explicit reader(connection source, std::size_t limit = default_limit) noexcept
        : source_(std::move(source)), limit_(limit) {}
    reader(reader&& other) noexcept { *this = std::move(other); }
    reader& operator=(reader&& other) noexcept;
    ~reader() = default;

    /// The text before the next `delimiter`, which is consumed too. Fails with errc::too_long past
    /// the limit, and with errc::truncated if the stream ends after text with no delimiter, which
    /// is then in buffered(). Throws std::invalid_argument if `delimiter` is empty.
    [[nodiscard]] result<std::string_view>
    read_until(const context& ctx, std::string_view delimiter, site where = site::current());
    [[nodiscard]] result<std::string_view> read_until(std::string_view delimiter,
                                                      site where = site::current()) {
        return read_until({}, delimiter, where);
    }

    /// Like read_until, for "\n" or "\r\n".
    [[nodiscard]] result<std::string_view> read_line(const context& ctx,
                                                     site where = site::current());
    [[nodiscard]] result<std::string_view> read_line(site where = site::current()) {
        return read_line({}, where);
    }

    /// As the connection's, beginning with what is buffered. The limit does not apply.
    [[nodiscard]] result<std::size_t> read(const context& ctx, mutable_buffer into,
                                           site where = site::current());
    [[nodiscard]] result<std::size_t> read(mutable_buffer into, site where = site::current()) {
        return read({}, into, where);
    }
    [[nodiscard]] transfer_result read_exactly(const context& ctx, mutable_buffer into,
                                               site where = site::current());
    [[nodiscard]] transfer_result read_exactly(mutable_buffer into, site where = site::current()) {
        return read_exactly({}, into, where);
    }

    /// What has arrived and has not been consumed.
    [[nodiscard]] std::string_view buffered() const noexcept {
        return {buffer_.data() + begin_, end_ - begin_};
    }
    /// Consumes `count` buffered bytes, or as many as there are.
    void discard(std::size_t count) noexcept;

    [[nodiscard]] const connection& source() const noexcept { return source_; }

private:
    /// The offset of a delimiter that begins at or before `latest`.
    result<std::size_t> find(const context& ctx, std::string_view delimiter, std::size_t latest,
                             site where);
    result<void> fill(const context& ctx, site where);

    connection source_;
    std::size_t limit_ = 0;
    std::vector<char> buffer_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    bool was_filled_ = false; // by the last read, so more was probably waiting
};

} // namespace gort::net
