// Sockets whose readers wait although no call has shown them to be empty.
//
// A read that filled its buffer may have left bytes behind, which no edge will announce. Finding
// out costs each reader a system call. Instead the poller asks about them all in one, before it
// next takes events.
//
// Invariant: no one sleeps in the poller while a doubt is open. The sleeper sets its flag, then
// looks at each list under that list's lock; whoever adds one reads the flag under the same lock.
#pragma once

#include "base/published.hpp"
#include "base/system.hpp"

#include <gort/detail/wait_list.hpp>

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <span>

namespace gort::detail {

class doubts {
public:
    static constexpr std::size_t list_count = 16;
    static constexpr std::size_t list_size = 64;

    /// `key` is an event's: the descriptor's number is its lower half. False if the caller must
    /// find out for itself.
    [[nodiscard]] bool try_add(std::uint32_t processor, std::uint64_t key) noexcept;

    /// Empties one list, and makes an event for each of its sockets that a read would not wait on.
    std::span<epoll_event> settle(std::size_t list,
                                  std::span<epoll_event, list_size> room) noexcept;
    /// A glance.
    [[nodiscard]] bool any_in(std::size_t list) const noexcept { return lists_[list].size != 0; }

    /// For one thread at a time. If true, end_sleep() follows.
    [[nodiscard]] bool try_begin_sleep() noexcept;
    void end_sleep() noexcept { has_sleeper_ = false; }

private:
    struct alignas(cache_line) key_list {
        short_lock lock;
        published<std::uint32_t> size;
        std::array<std::uint64_t, list_size> keys{};
    };

    published<bool> has_sleeper_;
    std::array<key_list, list_count> lists_;
};

} // namespace gort::detail
