// The count of a shared object whose users the race detector must find ordered before its end.
#pragma once

#include "stack/sanitizers.hpp"

#include <atomic>
#include <cstddef>

namespace gort::detail {

/// Gives up `count` references. True if they were the last, and the caller must destroy the object.
[[nodiscard]] inline bool drop_last_of_many(std::atomic<std::size_t>& references,
                                            std::size_t count = 1) noexcept {
    sanitizers::release(&references);
    // Each holder's release pairs with the last one's acquire, so that destruction follows all use.
    if (references.fetch_sub(count, std::memory_order_acq_rel) != count) return false;
    sanitizers::acquire(&references);
    return true;
}

/// The same, but quicker for a sole holder and slower where cores contend. A reference may be added
/// only while another is held, so a sole holder need not write.
[[nodiscard]] inline bool drop_last(std::atomic<std::size_t>& references,
                                    std::size_t count = 1) noexcept {
    // Acquire pairs with the release above.
    if (references.load(std::memory_order_acquire) != count)
        return drop_last_of_many(references, count);
    sanitizers::acquire(&references);
    return true;
}

/// As drop_last(), but the race detector learns of no order.
[[nodiscard]] inline bool drop_last_unobserved(std::atomic<std::size_t>& references) noexcept {
    return references.load(std::memory_order_acquire) == 1 ||
           references.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

} // namespace gort::detail
