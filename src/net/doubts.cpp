#include "net/doubts.hpp"

#include <poll.h>
#include <sys/syscall.h>

#include <algorithm>
#include <mutex>

namespace gort::detail {

bool doubts::try_add(std::uint32_t processor, std::uint64_t key) noexcept {
    key_list& own = lists_[processor % list_count];
    const std::lock_guard hold(own.lock);
    if (has_sleeper_ || own.size == list_size) return false;
    own.keys[own.size] = key;
    own.size = own.size + 1;
    return true;
}

std::span<epoll_event> doubts::settle(std::size_t list,
                                      std::span<epoll_event, list_size> room) noexcept {
    std::array<pollfd, list_size> asked;
    std::size_t count = 0;
    {
        key_list& source = lists_[list];
        const std::lock_guard hold(source.lock);
        for (; count < source.size; ++count) {
            room[count] = {EPOLLIN, {.u64 = source.keys[count]}};
            asked[count] = {static_cast<int>(source.keys[count] & 0xffff'ffff), POLLIN, 0};
        }
        source.size = 0;
    }
    timespec no_time{};
    const long ready = system_call(SYS_ppoll, asked.data(), count, &no_time, nullptr, 0);
    if (ready < 0) return room.first(count); // each reader finds out for itself
    std::size_t kept = 0;
    for (std::size_t index = 0; kept < static_cast<std::size_t>(ready); ++index) {
        if (asked[index].revents != 0) room[kept++] = room[index];
    }
    return room.first(kept);
}

bool doubts::try_begin_sleep() noexcept {
    has_sleeper_ = true;
    const bool none = std::ranges::all_of(lists_, [](key_list& one) {
        const std::lock_guard hold(one.lock);
        return one.size == 0;
    });
    if (!none) end_sleep();
    return none;
}

} // namespace gort::detail
