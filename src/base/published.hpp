#pragma once

#include <atomic>

namespace gort::detail {

/// A value with one writer at a time, at which others may glance. It orders nothing.
template <class T>
class published {
public:
    constexpr published(T initial = {}) noexcept : value_(initial) {}
    published(const published&) = delete;
    published& operator=(const published&) = delete;
    ~published() = default;

    published& operator=(T value) noexcept {
        value_.store(value, std::memory_order_relaxed);
        return *this;
    }
    operator T() const noexcept { return value_.load(std::memory_order_relaxed); }

private:
    std::atomic<T> value_;
};

} // namespace gort::detail
