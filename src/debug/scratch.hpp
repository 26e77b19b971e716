// Memory and stack for a dump, which may begin on a full stack, or inside malloc.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace gort::detail {

/// Zeroed pages that cost nothing until they are touched. Running out is not fatal.
class scratch_pages {
public:
    explicit scratch_pages(std::size_t bytes) noexcept;
    scratch_pages(const scratch_pages&) = delete;
    scratch_pages& operator=(const scratch_pages&) = delete;
    ~scratch_pages();

    /// Empty if there was no memory. T needs no construction or destruction.
    template <class T>
    [[nodiscard]] std::span<T> as() const noexcept {
        return {static_cast<T*>(start_), bytes_ / sizeof(T)}; // NOLINT(bugprone-sizeof-expression)
    }

private:
    void* start_ = nullptr;
    std::size_t bytes_ = 0;
};

/// Calls `body`, which neither throws nor waits in gort, on a large stack. False if there is no
/// memory for one.
bool run_on_scratch_stack(const std::function<void()>& body) noexcept;

} // namespace gort::detail
