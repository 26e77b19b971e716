#include "sched/timer_queue.hpp"

#include "base/pages.hpp"
#include "base/system.hpp"
#include "sched/runtime_call.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <span>
#include <utility>

namespace gort::detail {
namespace {

constexpr std::uint32_t arity = 4;
constexpr std::uint32_t not_a_position = ~std::uint32_t{0};
constexpr std::uint32_t least_capacity = 256;
/// Unused nodes before the root, so that each family of children fills one cache line.
constexpr std::uint32_t padding = arity - 1;

constexpr std::uint32_t thick_bunch = 16;
constexpr nanos between_bunches = 250 * microsecond;

template <class T>
void resize_table(T*& table, std::size_t from, std::size_t to) noexcept {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): one table holds pointers
    constexpr std::size_t item = sizeof(T);
    table =
        static_cast<T*>(resize_pages(static_cast<void*>(table), from * item, to * item, "timers"));
}

} // namespace

bool timer_entry::cancel() noexcept {
    if (queue_ == nullptr) return false;
    const std::lock_guard hold(queue_->lock_);
    if (handle_ == not_pending) return false;
    queue_->entries_[std::exchange(handle_, not_pending)] = nullptr;
    ++queue_->cancelled_;
    queue_->tidy();
    return true;
}

timer_queue::~timer_queue() {
    if (capacity_ == 0) return;
    unmap_pages(nodes_, capacity_ * sizeof(node));
    unmap_pages(static_cast<void*>(entries_), capacity_ * sizeof(void*));
}

timer_queue::node* timer_queue::heap() const noexcept {
    return nodes_ + padding;
}

void timer_queue::add(timer_entry& entry, nanos due) noexcept {
    const std::lock_guard hold(lock_);
    if (size_ + padding >= capacity_) [[unlikely]]
        resize(std::max(least_capacity, 2 * capacity_));
    const std::uint32_t handle = size_ < handles_made_ ? heap()[size_].handle : handles_made_++;
    entries_[handle] = &entry;
    entry.queue_ = this;
    entry.handle_ = handle;
    rise({due, handle}, size_++);
    next_bunch_ = std::min(next_bunch_, due);
    publish_earliest();
}

void timer_queue::fire_due(runtime_call& call, nanos now, std::size_t batch) noexcept {
    if (earliest() > now) return;
    std::array<std::uint32_t, largest_batch> handles;
    std::array<timer_entry*, largest_batch> room;
    std::span<timer_entry*> due;
    {
        const std::lock_guard hold(lock_);
        const auto any_due = [&] { return size_ != 0 && heap()->due <= now; };
        std::uint32_t count = 0;
        while (count < batch && any_due()) handles[count++] = remove_at(0);

        // Each step has a loop of its own, so that its misses overlap.
        std::uint32_t pending = 0;
        for (const std::uint32_t handle : std::span(handles).first(count)) {
            if ((room[pending] = entries_[handle]) != nullptr) ++pending;
        }
        due = std::span(room).first(pending);
        for (const timer_entry* entry : due) __builtin_prefetch(entry);
        for (timer_entry*& entry : due) {
            prefetch_around(entry);
            entry->handle_ = timer_entry::not_pending;
            if (!entry->claim()) entry = nullptr;
        }

        cancelled_ -= count - pending;
        bunch_ = std::min(bunch_ + pending, thick_bunch);
        if (!any_due() && std::exchange(bunch_, 0) == thick_bunch) {
            next_bunch_ = now + between_bunches;
        }
        tidy();
    }
    for (timer_entry* entry : due) {
        if (entry != nullptr) entry->fire(call);
    }
}

// Equal times form a subtree at the root. A random walk down it can stop anywhere.
void timer_queue::fire_any_earliest(runtime_call& call, nanos now) noexcept {
    std::unique_lock hold(lock_);
    if (earliest() > now) return;
    timer_entry* entry = nullptr;
    while (entry == nullptr) {
        std::uint32_t position = 0;
        for (std::uint32_t above = not_a_position; position != std::exchange(above, position);) {
            std::uint32_t tied = 1;
            const std::uint32_t first = (above * arity) + 1;
            for (std::uint32_t child = first; child < std::min(first + arity, size_); ++child) {
                if (heap()[child].due == heap()->due && call.choose(++tied) == 0) position = child;
            }
        }
        entry = entries_[remove_at(position)];
        if (entry == nullptr) --cancelled_;
    }
    tidy();
    entry->handle_ = timer_entry::not_pending;
    if (!entry->claim()) return;
    hold.unlock();
    entry->fire(call);
}

timer_entry* timer_queue::withdraw_last() noexcept {
    const std::lock_guard hold(lock_);
    tidy();
    if (size_ == 0) return nullptr;
    timer_entry& entry = *entries_[remove_at(size_ - 1)];
    entry.handle_ = timer_entry::not_pending;
    tidy();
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
    drop_cancelled();
    // Renumbers the handles by position, so that the table's upper part is free.
    const std::uint32_t capacity = std::max(least_capacity, 2 * size_);
    timer_entry** renumbered = nullptr;
    resize_table(renumbered, 0, capacity);
    for (std::uint32_t position = 0; position < size_; ++position) {
        renumbered[position] = entries_[heap()[position].handle];
        heap()[position].handle = renumbered[position]->handle_ = position;
    }
    resize(capacity);
    unmap_pages(static_cast<void*>(std::exchange(entries_, renumbered)), capacity * sizeof(void*));
    handles_made_ = size_;
}

void timer_queue::publish_earliest() noexcept {
    earliest_ = size_ != 0 ? std::max(heap()->due, next_bunch_) : never;
}

void timer_queue::tidy() noexcept {
    for (; cancelled_ != 0; --cancelled_) {
        if (is_cancelled(heap()[size_ - 1])) {
            --size_;
        } else if (cancelled_ > size_ / 2) {
            drop_cancelled();
            break;
        } else if (is_cancelled(*heap())) {
            remove_at(0);
        } else {
            break;
        }
    }
    publish_earliest();
}

void timer_queue::drop_cancelled() noexcept {
    std::partition(heap(), heap() + size_, [this](node one) { return !is_cancelled(one); });
    size_ -= std::exchange(cancelled_, 0);
    for (std::uint32_t parent = (size_ + arity - 2) / arity; parent-- > 0;) {
        sink(heap()[parent], parent);
    }
}

std::uint32_t timer_queue::remove_at(std::uint32_t position) noexcept {
    const std::uint32_t handle = heap()[position].handle;
    // Only the last and those that tie with the root are removed, so nothing has to rise.
    if (position != --size_) sink(heap()[size_], position);
    heap()[size_].handle = handle;
    return handle;
}

void timer_queue::rise(node moving, std::uint32_t position) noexcept {
    node* const nodes = heap();
    while (position != 0) {
        const std::uint32_t parent = (position - 1) / arity;
        if (nodes[parent].due <= moving.due) break;
        nodes[std::exchange(position, parent)] = nodes[parent];
    }
    nodes[position] = moving;
}

void timer_queue::sink(node moving, std::uint32_t position) noexcept {
    node* const nodes = heap();
    const std::uint64_t size = size_;
    // Which child is the earliest cannot be predicted, so this has no branch.
    const auto earlier = [nodes](std::uint64_t one, std::uint64_t other) {
        return one + ((other - one) & -std::uint64_t{nodes[other].due < nodes[one].due});
    };
    std::uint64_t hole = position;
    for (std::uint64_t first = 0; (first = (hole * arity) + 1) < size;) {
        std::uint64_t least = first;
        if (first + arity <= size) {
            for (std::uint64_t child = first; child < first + arity; ++child) {
                __builtin_prefetch(nodes + std::min((child * arity) + 1, size));
            }
            least = earlier(earlier(first, first + 1), earlier(first + 2, first + 3));
        } else {
            for (std::uint64_t child = first + 1; child < size; ++child)
                least = earlier(least, child);
        }
        if (nodes[least].due >= moving.due) break;
        nodes[std::exchange(hole, least)] = nodes[least];
    }
    nodes[hole] = moving;
}

void timer_queue::resize(std::uint32_t capacity) noexcept {
    resize_table(nodes_, capacity_, capacity);
    resize_table(entries_, capacity_, capacity);
    capacity_ = capacity;
}

} // namespace gort::detail
