#pragma once

#include "base/slab_pool.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gort::detail {

inline constexpr std::size_t guard_size = std::size_t{64} << 10;

/// A guard region is either absent or idle. The other states belong to movable guards.
enum class guard_state : std::uint8_t { absent, idle, recent, in_use };

/// Describes a stack, and lives in its slab's header so that the stack's own pages can be dropped.
struct stack : pooled {
    std::byte* bottom = nullptr; // the guard lies below
    std::byte* top = nullptr;    // a little below bottom + size, by a different amount for each
    std::uint32_t size = 0;
    std::uint32_t guard_position = 0; // among the movable guards, under their lock
    std::atomic<guard_state> guard{guard_state::absent};
    std::uint8_t size_class = 0;

    [[nodiscard]] std::byte* guard_start() const noexcept { return bottom - guard_size; }
};

} // namespace gort::detail
