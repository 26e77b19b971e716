#include "stack/stack_pool.hpp"

#include "base/pages.hpp"
#include "base/system.hpp"
#include "stack/guards.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <ranges>

namespace gort::detail {
namespace {

// A slab is this header, then guard, stack, guard, stack, and so on.
struct stack_slab : slab {
    std::array<stack, stacks_per_slab> slots;

    std::span<stack> stacks() noexcept { return {slots.data(), capacity}; }
};

constexpr std::size_t largest_shared_slab = std::size_t{32} << 20;

// Stacks that all began at a page's end would compete for the same few cache sets.
constexpr std::size_t colours = 16;

void* map_stack_memory(std::size_t bytes, void* at) noexcept {
    const int flags = MAP_NORESERVE | MAP_STACK | (at != nullptr ? MAP_FIXED : 0);
    void* pages = map_pages(bytes, "goroutine stacks", flags, at);
    system_call(SYS_madvise, pages, bytes, MADV_NOHUGEPAGE); // MAP_STACK implies it from Linux 6.7
    return pages;
}

} // namespace

void* stack_pool::map_region(std::size_t bytes) noexcept {
    return map_stack_memory(bytes, nullptr);
}

slab& stack_pool::map_slab(bool growing) noexcept {
    const std::size_t size = round_up_to_pages(min_stack_size << size_class_);
    const std::size_t stride = guard_size + size;
    const std::size_t count =
        std::clamp(largest_shared_slab / stride, std::size_t{1}, stacks_per_slab);
    const std::size_t header = round_up_to_pages(sizeof(stack_slab));
    const std::size_t bytes = header + (count * stride);

    std::byte* memory = carve(bytes);
    auto* fresh = new (memory) stack_slab;
    fresh->bytes = bytes;
    fresh->capacity = static_cast<std::uint32_t>(count);
    for (std::size_t index = count; index-- > 0;) {
        stack& one = fresh->slots[index];
        one.bottom = memory + header + (index * stride) + guard_size;
        one.top = one.bottom + size - (index % colours * cache_line);
        one.size = static_cast<std::uint32_t>(size);
        one.size_class = size_class_;
        fresh->add(one);
    }
    if (growing) prepare_stacks(fresh->stacks());
    return *fresh;
}

void stack_pool::unmap_slab(slab& empty) noexcept {
    for (stack& one : static_cast<stack_slab&>(empty).stacks()) forget_guard(one);
    unmap_pages(&empty, empty.bytes);
}

void stack_pool::map_afresh(std::span<stack> neighbours) noexcept {
    for (stack& one : neighbours) forget_guard(one);
    stack& first = neighbours.front();
    map_stack_memory(neighbours.size() * (guard_size + first.size), first.guard_start());
}

void stack_pool::scrub(slab& home, pooled* free) noexcept {
    const std::span<stack> stacks = static_cast<stack_slab&>(home).stacks();
    std::bitset<stacks_per_slab + 1> is_free;
    for (; free != nullptr; free = free->next) {
        is_free.set(static_cast<std::size_t>(static_cast<stack*>(free) - stacks.data()));
    }
    for (std::size_t start = 0, end = 0; start < stacks.size(); start = end + 1) {
        for (end = start; is_free[end];) ++end;
        if (end > start) map_afresh(stacks.subspan(start, end - start));
    }
}

} // namespace gort::detail
