#include "sched/timer_queue.hpp"

#include "base/pages.hpp"
#include "base/system.hpp"
#include "sched/runtime_call.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <span>

namespace gort::detail {
namespace {

constexpr std::uint32_t arity = 4;
constexpr std::uint32_t not_a_position = ~std::uint32_t{0};
constexpr std::uint32_t least_capacity = 256;

} // namespace

bool timer_entry::cancel() noexcept {
    if (queue_ == nullptr) return false;
    const std::lock_guard hold(queue_->lock_);
    if (handle_ == not_pending) return false;
    queue_->remove_at(queue_->places_[handle_].position);
    handle_ = not_pending;
    return true;
}

timer_queue::~timer_queue() {
    if (capacity_ == 0) return;
    unmap_pages(heap_, capacity_ * sizeof(node));
    unmap_pages(places_, capacity_ * sizeof(place));
}

void timer_queue::add(timer_entry& entry, nanos due) noexcept {
    const std::lock_guard hold(lock_);
    if (size_ == capacity_) [[unlikely]]
        resize(std::max(least_capacity, 2 * capacity_));
    std::uint32_t handle = free_handle_;
    if (size_ < handles_made_) {
        free_handle_ = places_[handle].position;
    } else {
        handle = handles_made_++;
    }
    places_[handle].entry = &entry;
    entry.queue_ = this;
    entry.handle_ = handle;
    settle({due, handle}, size_++);
    earliest_ = heap_[0].due;
}

void timer_queue::fire_due(runtime_call& call, nanos now, std::size_t batch) noexcept {
    if (earliest() > now) return;
    std::array<timer_entry*, largest_batch> room;
    std::span<timer_entry*> due;
    {
        const std::lock_guard hold(lock_);
        std::size_t count = 0;
        while (count < batch && earliest() <= now) room[count++] = &remove_at(0);
        due = std::span(room).first(count);
        for (const timer_entry* entry : due) __builtin_prefetch(entry);
        for (timer_entry*& entry : due) {
            prefetch_around(entry);
            entry->handle_ = timer_entry::not_pending;
            if (!entry->claim()) entry = nullptr;
        }
    }
    for (timer_entry* entry : due) {
        if (entry != nullptr) entry->fire(call);
    }
}

// Equal times form a subtree at the root. A random walk down it can stop anywhere.
void timer_queue::fire_any_earliest(runtime_call& call, nanos now) noexcept {
    std::unique_lock hold(lock_);
    if (earliest() > now) return;
    std::uint32_t position = 0;
    for (std::uint32_t above = not_a_position; position != std::exchange(above, position);) {
        std::uint32_t tied = 1;
        const std::uint32_t first = (above * arity) + 1;
        for (std::uint32_t child = first; child < std::min(first + arity, size_); ++child) {
            if (heap_[child].due == earliest() && call.choose(++tied) == 0) position = child;
        }
    }
    timer_entry& entry = remove_at(position);
    entry.handle_ = timer_entry::not_pending;
    if (!entry.claim()) return;
    hold.unlock();
    entry.fire(call);
}

timer_entry* timer_queue::withdraw_last() noexcept {
    const std::lock_guard hold(lock_);
    if (size_ == 0) return nullptr;
    timer_entry& entry = remove_at(size_ - 1);
    entry.handle_ = timer_entry::not_pending;
    return &entry;
}

void timer_queue::discard_all() noexcept {
    while (timer_entry* entry = withdraw_last()) entry->discard();
}

void timer_queue::forget_all() noexcept {
    while (withdraw_last() != nullptr) {
    }
}

void timer_queue::trim() noexcept {
    const std::lock_guard hold(lock_);
    if (capacity_ <= least_capacity || size_ > capacity_ / 16) return;
    // Renumbers the handles by position, so that the table's upper part is free.
    const std::uint32_t capacity = std::max(least_capacity, 2 * size_);
    auto* places = static_cast<place*>(map_pages(capacity * sizeof(place), "timers"));
    for (std::uint32_t position = 0; position < size_; ++position) {
        places[position] = places_[heap_[position].handle];
        heap_[position].handle = places[position].entry->handle_ = position;
    }
    unmap_pages(places_, capacity_ * sizeof(place));
    places_ = places;
    heap_ = static_cast<node*>(
        resize_pages(heap_, capacity_ * sizeof(node), capacity * sizeof(node), "timers"));
    capacity_ = capacity;
    handles_made_ = size_;
}

timer_entry& timer_queue::remove_at(std::uint32_t position) noexcept {
    const std::uint32_t handle = heap_[position].handle;
    if (position != --size_) settle(heap_[size_], position);
    earliest_ = size_ != 0 ? heap_[0].due : never;

    places_[handle].position = free_handle_;
    free_handle_ = handle;
    return *places_[handle].entry;
}

void timer_queue::settle(node moving, std::uint32_t position) noexcept {
    while (position != 0) {
        const std::uint32_t parent = (position - 1) / arity;
        if (heap_[parent].due <= moving.due) break;
        put(heap_[parent], position);
        position = parent;
    }
    for (std::uint64_t first = 0; (first = (std::uint64_t{position} * arity) + 1) < size_;) {
        auto least = static_cast<std::uint32_t>(first);
        nanos least_due = heap_[least].due;
        const std::uint32_t end = std::min(least + arity, size_);
        for (std::uint32_t child = least + 1; child < end; ++child) {
            least = heap_[child].due < least_due ? child : least;
            least_due = std::min(least_due, heap_[child].due);
        }
        if (least_due >= moving.due) break;
        put(heap_[least], position);
        position = least;
    }
    put(moving, position);
}

void timer_queue::put(node moved, std::uint32_t position) noexcept {
    heap_[position] = moved;
    places_[moved.handle].position = position;
}

void timer_queue::resize(std::uint32_t capacity) noexcept {
    heap_ = static_cast<node*>(
        resize_pages(heap_, capacity_ * sizeof(node), capacity * sizeof(node), "timers"));
    places_ = static_cast<place*>(
        resize_pages(places_, capacity_ * sizeof(place), capacity * sizeof(place), "timers"));
    capacity_ = capacity;
}

} // namespace gort::detail
