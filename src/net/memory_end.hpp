// One end of a stream that lives in memory. It stands in for the kernel and the poller under a
// descriptor, so turns, deadlines and closing are those of every socket.
//
// Locks are taken in this order: a slot's, then the link's. So a change is made under the link's,
// and announced to the slot afterwards.
#pragma once

#include "net/poller.hpp"

#include <gort/net/buffer.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <span>

namespace gort::detail {

class memory_end {
public:
    /// Each keeps both alive.
    static std::array<std::shared_ptr<memory_end>, 2> make_pair();

    // Outside the runtime. As the system calls, these return a count or a negated error.
    long receive(net::mutable_buffer into) noexcept;
    long send(std::span<const net::const_buffer> pieces) noexcept;
    /// `how` is SHUT_RD, SHUT_WR or SHUT_RDWR.
    long shut(int how) noexcept;

    /// Inside the runtime.
    [[nodiscard]] bool is_ready(io_side side) const noexcept;

    poll_slot slot{};

private:
    static constexpr std::size_t capacity = std::size_t{64} << 10;

    void announce(runtime_call& call, io_side side) noexcept;

    short_lock* link_lock_ = nullptr;
    memory_end* peer_ = nullptr;

    // What is on its way to this end, under the link's lock.
    std::size_t head_ = 0;
    std::size_t size_ = 0;
    bool ended_ = false; // by either end; what is buffered can still be read
    std::array<std::byte, capacity> ring_;
};

} // namespace gort::detail
