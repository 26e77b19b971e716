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

/// Reads a field that its owner may be changing.
template <class T>
T glance(const T& field) noexcept {
    T value;
    __atomic_load(&field, &value, __ATOMIC_RELAXED);
    return value;
}

} // namespace gort::detail
