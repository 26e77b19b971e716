// The count of a shared object whose users the race detector must find ordered before its end.
#pragma once

#include "stack/sanitizers.hpp"

#include <atomic>
#include <cstddef>

namespace gort::detail {

/// Gives up `count` references. True if they were the last, and the caller must destroy the object.
/// A reference may be added only while another is held, so a sole holder need not write.
[[nodiscard]] inline bool drop_last(std::atomic<std::size_t>& references,
                                    std::size_t count = 1) noexcept {
    // Each holder's release pairs with the last one's acquire, so that destruction follows all use.
    if (references.load(std::memory_order_acquire) != count) {
        sanitizers::release(&references);
        if (references.fetch_sub(count, std::memory_order_acq_rel) != count) return false;
    }
    sanitizers::acquire(&references);
    return true;
}

} // namespace gort::detail
