// Bytes that have been received and not yet parsed.
#pragma once

#include <gort/net/buffer.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

namespace gort::http::detail {

class input_buffer {
public:
    [[nodiscard]] std::string_view unread() const noexcept {
        return {bytes_.get() + begin_, end_ - begin_};
    }
    void consume(std::size_t count) noexcept { begin_ += count; }

    /// Room after the unread bytes, which may move. It is never empty.
    net::mutable_buffer room() {
        if (!pinned_ && begin_ == end_) begin_ = end_ = 0;
        if (capacity_ - end_ < least_room) make_room();
        return {bytes_.get() + end_, capacity_ - end_};
    }
    void commit(std::size_t count) noexcept { end_ += count; }

    /// Views of what has arrived so far stay valid until unpin().
    void pin() noexcept { pinned_ = true; }
    void unpin() noexcept {
        pinned_ = false;
        retired_.reset();
        if (begin_ == end_ && capacity_ > first_capacity) *this = {};
    }

private:
    static constexpr std::size_t first_capacity = 2048;
    static constexpr std::size_t body_capacity = std::size_t{16} << 10;
    static constexpr std::size_t least_room = 256;

    // At least half is free afterwards, so that moving costs no more than reading does.
    void make_room() {
        const std::string_view kept = unread();
        const std::size_t wanted =
            std::max({capacity_, 2 * kept.size(), pinned_ ? body_capacity : first_capacity});
        if (pinned_ || wanted > capacity_) {
            auto fresh = std::make_unique_for_overwrite<char[]>(wanted);
            kept.copy(fresh.get(), kept.size());
            bytes_.swap(fresh);
            capacity_ = wanted;
            if (std::exchange(pinned_, false)) retired_ = std::move(fresh);
        } else {
            std::memmove(bytes_.get(), kept.data(), kept.size());
        }
        begin_ = 0;
        end_ = kept.size();
    }

    std::unique_ptr<char[]> bytes_;
    std::unique_ptr<char[]> retired_; // what was pinned, once it has been outgrown
    std::size_t capacity_ = 0;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    bool pinned_ = false; // views point into bytes_
};

} // namespace gort::http::detail
