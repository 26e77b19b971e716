// Stack memory: one pool for each power of two.
#pragma once

#include "base/slab_pool.hpp"
#include "stack/stack.hpp"

#include <gort/go.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace gort::detail {

inline constexpr std::size_t stacks_per_slab = 64;

constexpr std::uint8_t size_class_of(std::size_t bytes) noexcept {
    return static_cast<std::uint8_t>(std::bit_width((bytes - 1) / min_stack_size));
}

inline constexpr std::uint8_t default_size_class = size_class_of(default_stack_size);
inline constexpr std::size_t size_class_count = size_class_of(max_stack_size) + 1;

class stack_pool final : public slab_pool {
public:
    stack_pool() = default;
    ~stack_pool() { unmap_all(); }

    void set_size_class(std::uint8_t size_class) noexcept { size_class_ = size_class; }

    /// Replaces the pages of free, adjacent stacks, and so also frees their page tables.
    static void map_afresh(std::span<stack> neighbours) noexcept;

private:
    void* map_region(std::size_t bytes) noexcept override;
    slab& map_slab(bool growing) noexcept override;
    void unmap_slab(slab& empty) noexcept override;
    void scrub(slab& home, pooled* free) noexcept override;

    std::uint8_t size_class_ = default_size_class;
};

} // namespace gort::detail
