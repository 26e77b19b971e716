// Fixed-size things, mapped a slab at a time and given back to the kernel after a burst.
// Processors keep a slab_cache in front of a pool, so that they seldom take its lock.
#pragma once

#include <gort/detail/wait_list.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>

namespace gort::detail {

struct slab;

struct pooled {
    pooled* next; // the owner's to use while the thing is taken
    slab* home;
};

/// Stands at the start of its mapping.
struct slab {
    std::size_t bytes = 0;
    std::uint32_t capacity = 0;
    std::uint32_t free_count = 0;
    pooled* free = nullptr;
    slab* next_mapped = nullptr;
    slab* next_open = nullptr; // among those with free things
    slab* next_to_trim = nullptr;
    pooled* to_scrub = nullptr;
    bool taken_lately = true; // since the last trim
    bool dirty = false;       // something came back since the last scrub

    void add(pooled& thing) noexcept {
        thing = {free, this};
        free = &thing;
        ++free_count;
    }
};

struct pooled_list {
    pooled* first = nullptr;
    std::uint32_t count = 0;
};

class slab_pool {
public:
    slab_pool() = default;
    slab_pool(const slab_pool&) = delete;
    slab_pool& operator=(const slab_pool&) = delete;

    /// At least one thing, and at most `wanted`.
    pooled_list take(std::uint32_t wanted) noexcept;
    /// Takes back a null-terminated list.
    void give(pooled* first) noexcept;
    void give_one(pooled& thing) noexcept {
        thing.next = nullptr;
        give(&thing);
    }

    /// Returns the memory of slabs that nothing has been taken from since the last call, and calls
    /// `meanwhile` after each. One thread trims at a time.
    void trim(const std::function<void()>& meanwhile) noexcept;

    /// Holds the pool's lock.
    template <class Visit>
    void for_each_slab(Visit visit) {
        const std::lock_guard hold(lock_);
        for (slab* one = mapped_; one != nullptr; one = one->next_mapped) visit(*one);
    }

    /// While one lives, trim() does nothing, so the slabs can be walked without the lock.
    class keep_mapped {
    public:
        explicit keep_mapped(slab_pool& pool) noexcept : pool_(pool) {
            const std::lock_guard hold(pool.lock_);
            ++pool.keepers_;
            newest_ = pool.mapped_;
        }
        keep_mapped(const keep_mapped&) = delete;
        keep_mapped& operator=(const keep_mapped&) = delete;
        ~keep_mapped() {
            const std::lock_guard hold(pool_.lock_);
            --pool_.keepers_;
        }

        [[nodiscard]] slab* newest() const noexcept { return newest_; }

    private:
        slab_pool& pool_;
        slab* newest_;
    };

protected:
    ~slab_pool() = default;
    /// For the derived class's destructor.
    void unmap_all() noexcept;
    /// Memory for a slab; `bytes` is the same each time. A burst maps several at once, since a new
    /// mapping stops every other thread's work on the address space, and mappings are limited.
    std::byte* carve(std::size_t bytes) noexcept;

private:
    virtual void* map_region(std::size_t bytes) noexcept = 0;
    /// A slab whose things are all free. `growing` if the pool has others, and so is in a burst.
    virtual slab& map_slab(bool growing) noexcept = 0;
    virtual void unmap_slab(slab& empty) noexcept;
    /// Returns what memory it can of free things in a slab that must stay.
    virtual void scrub(slab& /*home*/, pooled* /*free*/) noexcept {}

    void put_back(pooled* first, bool dirty) noexcept;
    void drop_uncarved() noexcept;

    short_lock lock_;
    std::uint32_t keepers_ = 0;
    slab* mapped_ = nullptr;
    slab* open_ = nullptr;

    short_lock carving_;
    std::size_t carved_lately_ = 0; // slabs, since the last trim
    std::span<std::byte> uncarved_;
};

/// One processor's things from one pool, the most recently used first.
template <class Thing, std::uint32_t Batch>
class slab_cache {
public:
    Thing& take(slab_pool& pool) noexcept {
        if (held_.first == nullptr) [[unlikely]]
            held_ = pool.take(Batch);
        pooled* thing = held_.first;
        held_.first = thing->next;
        --held_.count;
        return *static_cast<Thing*>(thing);
    }

    /// `thing` stays in this cache, so its owner may finish with it after the call.
    void give(slab_pool& pool, Thing& thing) noexcept {
        if (held_.count == limit) [[unlikely]]
            shed(pool);
        thing.next = held_.first;
        held_.first = &thing;
        ++held_.count;
    }

    void flush(slab_pool& pool) noexcept {
        pool.give(held_.first);
        held_ = {};
    }

private:
    static constexpr std::uint32_t limit = 4 * Batch;

    [[gnu::noinline]] void shed(slab_pool& pool) noexcept {
        pooled* const first = held_.first;
        pooled* last = first;
        for (std::uint32_t i = 1; i < Batch; ++i) last = last->next;
        held_ = {last->next, held_.count - Batch};
        last->next = nullptr;
        pool.give(first);
    }

    pooled_list held_;
};

} // namespace gort::detail
