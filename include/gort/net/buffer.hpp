// Parameters that view any contiguous bytes: a string, array, vector or span of char, unsigned char
// or std::byte.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>

namespace gort::detail {

template <class T>
concept byte_like = std::same_as<T, char> || std::same_as<T, unsigned char> ||
                    std::same_as<T, char8_t> || std::same_as<T, std::byte>;

template <class Range>
concept byte_range = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                     byte_like<std::ranges::range_value_t<Range>>;

template <class Range>
concept writable_byte_range =
    byte_range<Range> && std::ranges::output_range<Range, std::ranges::range_value_t<Range>>;

} // namespace gort::detail

namespace gort::net {

class mutable_buffer {
public:
    mutable_buffer(void* data, std::size_t size) noexcept
        : data_(static_cast<std::byte*>(data)), size_(size) {}

    template <detail::writable_byte_range Range>
        requires std::ranges::borrowed_range<Range>
    mutable_buffer(Range&& bytes) noexcept // NOLINT(*-missing-std-forward): it is only viewed
        : mutable_buffer(std::ranges::data(bytes), std::ranges::size(bytes)) {}

    [[nodiscard]] std::byte* data() const noexcept { return data_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] mutable_buffer after(std::size_t count) const noexcept {
        return {data_ + count, size_ - count};
    }

private:
    std::byte* data_;
    std::size_t size_;
};

class const_buffer {
public:
    const_buffer() = default;
    const_buffer(const void* data, std::size_t size) noexcept
        : data_(static_cast<const std::byte*>(data)), size_(size) {}

    /// Up to the first null. A built-in array of char counts as such text.
    const_buffer(const char* text) noexcept : const_buffer(std::string_view(text)) {}

    template <detail::byte_range Range>
        requires(!std::same_as<std::remove_extent_t<Range>, char>)
    const_buffer(const Range& bytes) noexcept
        : const_buffer(std::ranges::data(bytes), std::ranges::size(bytes)) {}

    [[nodiscard]] const std::byte* data() const noexcept { return data_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] const_buffer after(std::size_t count) const noexcept {
        return {data_ + count, size_ - count};
    }

private:
    // Laid out as an iovec.
    const std::byte* data_ = nullptr;
    std::size_t size_ = 0;
};

} // namespace gort::net
