#pragma once

#include "base/published.hpp"
#include "sched/goroutine.hpp"

#include <gort/detail/wait_list.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <mutex>
#include <span>

namespace gort::detail {

/// Runnable goroutines that belong to no processor: those from plain threads, and what overflows.
class alignas(cache_line) global_queue {
public:
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }

    /// `arrivals` is not empty.
    void push(std::span<goroutine* const> arrivals) noexcept {
        for (std::size_t i = 1; i < arrivals.size(); ++i) arrivals[i - 1]->next = arrivals[i];
        const std::lock_guard hold(lock_);
        append(arrivals);
    }

    /// For one that has only now become runnable.
    void admit(goroutine& arrival) noexcept {
        const std::array arrivals{&arrival};
        const std::lock_guard hold(lock_);
        sampler_.offer(arrival);
        append(arrivals);
    }

    void follow_lull(nanos now) noexcept {
        if (!sampler_.skips_any()) return;
        const std::lock_guard hold(lock_);
        sampler_.follow_lull(now);
    }

    /// Fills the start of `room`, oldest first, with a fair share for one of `processors`.
    std::span<goroutine*> take(std::span<goroutine*> room, std::size_t processors) noexcept {
        if (empty()) return {};
        const std::lock_guard hold(lock_);
        const auto taken = room.first(std::min(room.size(), (size_ + processors - 1) / processors));
        for (goroutine*& one : taken) {
            one = static_cast<goroutine*>(oldest_);
            oldest_ = one->next;
        }
        size_ = size_ - taken.size();
        return taken;
    }

private:
    void append(std::span<goroutine* const> linked) noexcept {
        (empty() ? oldest_ : newest_->next) = linked.front();
        newest_ = linked.back();
        size_ = size_ + linked.size();
    }

    short_lock lock_;
    published<std::size_t> size_;
    pooled* oldest_ = nullptr;
    pooled* newest_ = nullptr;
    delay_sampler sampler_;
};

} // namespace gort::detail
