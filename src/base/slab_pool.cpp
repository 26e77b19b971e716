#include "base/slab_pool.hpp"

#include "base/pages.hpp"

#include <algorithm>
#include <utility>

namespace gort::detail {

pooled_list slab_pool::take(std::uint32_t wanted) noexcept {
    std::unique_lock hold(lock_);
    if (open_ == nullptr) {
        const bool growing = mapped_ != nullptr;
        hold.unlock();
        slab& fresh = map_slab(growing);
        hold.lock();
        fresh.next_mapped = std::exchange(mapped_, &fresh);
        fresh.next_open = std::exchange(open_, &fresh);
    }
    slab& source = *open_;
    pooled_list taken{source.free, 1};
    pooled* last = source.free;
    for (; taken.count < wanted && last->next != nullptr; ++taken.count) last = last->next;
    source.free = std::exchange(last->next, nullptr);
    source.free_count -= taken.count;
    source.taken_lately = true;
    if (source.free == nullptr) open_ = source.next_open;
    return taken;
}

std::byte* slab_pool::carve(std::size_t bytes) noexcept {
    constexpr std::size_t most_slabs = 32;
    constexpr std::size_t most_bytes = std::size_t{1} << 30;
    const std::lock_guard hold(carving_);
    if (uncarved_.empty()) {
        const std::size_t slabs = std::min({carved_lately_ / 8, most_slabs, most_bytes / bytes});
        const std::size_t size = std::max(slabs, std::size_t{1}) * bytes;
        uncarved_ = {static_cast<std::byte*>(map_region(size)), size};
    }
    ++carved_lately_;
    uncarved_ = uncarved_.first(uncarved_.size() - bytes);
    return uncarved_.data() + uncarved_.size();
}

void slab_pool::drop_uncarved() noexcept {
    const std::lock_guard hold(carving_);
    if (!uncarved_.empty()) unmap_pages(uncarved_.data(), uncarved_.size());
    uncarved_ = {};
    carved_lately_ = 0;
}

void slab_pool::give(pooled* first) noexcept {
    put_back(first, true);
}

void slab_pool::put_back(pooled* first, bool dirty) noexcept {
    const std::lock_guard hold(lock_);
    while (first != nullptr) {
        pooled& thing = *std::exchange(first, first->next);
        slab& home = *thing.home;
        if (home.free == nullptr) home.next_open = std::exchange(open_, &home);
        home.add(thing);
        home.dirty |= dirty;
    }
}

void slab_pool::trim(const std::function<void()>& meanwhile) noexcept {
    drop_uncarved();
    slab* to_trim = nullptr;
    {
        const std::lock_guard hold(lock_);
        if (keepers_ != 0) return;
        slab* remaining = std::exchange(mapped_, nullptr);
        open_ = nullptr;
        while (remaining != nullptr) {
            slab& one = *std::exchange(remaining, remaining->next_mapped);
            const bool unwanted = !std::exchange(one.taken_lately, false);
            const bool empty = one.free_count == one.capacity;
            if (unwanted && one.free != nullptr && (empty || one.dirty)) {
                one.next_to_trim = std::exchange(to_trim, &one);
                one.to_scrub = empty ? nullptr : one.free;
                one.free = nullptr;
                one.free_count = 0;
                one.dirty = false;
                if (empty) continue;
            }
            one.next_mapped = std::exchange(mapped_, &one);
            if (one.free != nullptr) one.next_open = std::exchange(open_, &one);
        }
    }
    while (to_trim != nullptr) {
        slab& one = *std::exchange(to_trim, to_trim->next_to_trim);
        if (one.to_scrub == nullptr) {
            unmap_slab(one);
        } else {
            scrub(one, one.to_scrub);
            put_back(one.to_scrub, false);
        }
        meanwhile();
    }
}

void slab_pool::unmap_slab(slab& empty) noexcept {
    unmap_pages(&empty, empty.bytes);
}

void slab_pool::unmap_all() noexcept {
    drop_uncarved();
    open_ = nullptr;
    while (mapped_ != nullptr) unmap_slab(*std::exchange(mapped_, mapped_->next_mapped));
}

} // namespace gort::detail
