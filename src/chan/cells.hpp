// The memory of a channel's buffered objects, a cell for each.
//
// A receiver puts a cell on the spare list during its operation, but destroys the moved-from object
// in it only afterwards, when the channel may be gone. So each cell says whether it is vacant yet,
// and whichever of its receiver and its channel is the last to let go frees it.
#pragma once

#include "base/aligned_new.hpp"

#include <gort/detail/channel.hpp>

#include <atomic>
#include <cstddef>
#include <new>
#include <utility>

namespace gort::detail {

class spare_cells {
public:
    // For the operation that has the channel to itself.

    /// Outside the runtime, since it may allocate.
    void* take(const element_type& type) {
        for (footer** link = &newest_; *link != nullptr; link = &(*link)->older) {
            // Acquire pairs with the release in let_go().
            if (!(*link)->has_one_owner.load(std::memory_order_acquire)) continue;
            return cell_of(type, std::exchange(*link, (*link)->older));
        }
        void* cell = new_aligned(footer_offset(type) + sizeof(footer), type.alignment);
        new (footer_of(type, cell)) footer;
        return cell;
    }

    /// Shares a cell with the caller, for reuse once that has let go.
    void keep(const element_type& type, void* cell) noexcept {
        footer* kept = footer_of(type, cell);
        kept->has_one_owner.store(false, std::memory_order_relaxed);
        kept->older = std::exchange(newest_, kept);
    }

    // Outside the runtime.

    void clear(const element_type& type) noexcept {
        while (newest_ != nullptr)
            let_go(type, cell_of(type, std::exchange(newest_, newest_->older)));
    }

    /// The cell holds no object of the caller's. One that was never kept is freed.
    static void let_go(const element_type& type, void* cell) noexcept {
        if (footer_of(type, cell)->has_one_owner.exchange(true, std::memory_order_acq_rel)) {
            delete_aligned(cell, type.alignment);
        }
    }

private:
    struct footer {
        footer* older = nullptr;
        std::atomic<bool> has_one_owner{true};
    };

    static std::size_t footer_offset(const element_type& type) noexcept {
        return (type.size + alignof(footer) - 1) / alignof(footer) * alignof(footer);
    }
    static footer* footer_of(const element_type& type, void* cell) noexcept {
        return reinterpret_cast<footer*>(static_cast<std::byte*>(cell) + footer_offset(type));
    }
    static void* cell_of(const element_type& type, footer* own) noexcept {
        return reinterpret_cast<std::byte*>(own) - footer_offset(type);
    }

    footer* newest_ = nullptr;
};

} // namespace gort::detail
