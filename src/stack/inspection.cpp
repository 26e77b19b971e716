#include "stack/inspection.hpp"

#include "base/system.hpp"

#include <limits>

namespace gort::detail {

void inspection::begin(std::span<const std::byte> records) noexcept {
    publish(reinterpret_cast<std::uintptr_t>(records.data()), records.size());
}

void inspection::begin_on_everything() noexcept {
    publish(1, std::numeric_limits<std::size_t>::max());
}

void inspection::end() noexcept {
    start_.store(0, release_order);
}

bool inspection::covers(const void* record) noexcept {
    const std::uintptr_t start = start_.load(acquire); // pairs with the release in publish()
    return start != 0 && reinterpret_cast<std::uintptr_t>(record) - start < bytes_.load(relaxed);
}

void inspection::publish(std::uintptr_t start, std::size_t bytes) noexcept {
    bytes_.store(bytes, relaxed);
    start_.store(start, release_order);
    full_fence();
    // Without the kernel's help, a store that was under way is long visible after a nap.
    if (!heavy_fence()) nap(200 * microsecond);
}

} // namespace gort::detail
