#include "net/memory_end.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <mutex>

namespace gort::detail {

std::array<std::shared_ptr<memory_end>, 2> memory_end::make_pair() {
    struct link {
        short_lock lock;
        std::array<memory_end, 2> ends;
    };
    const auto both = std::make_shared_for_overwrite<link>();
    for (std::size_t index = 0; index < 2; ++index) {
        both->ends[index].link_lock_ = &both->lock;
        both->ends[index].peer_ = &both->ends[1 - index];
    }
    return {{{both, &both->ends.front()}, {both, &both->ends.back()}}};
}

long memory_end::receive(net::mutable_buffer into) noexcept {
    runtime_call call(mobility::stays);
    std::unique_lock hold(*link_lock_);
    if (size_ == 0) return ended_ ? 0 : -EAGAIN;
    std::size_t count = std::min({into.size(), size_, capacity - head_});
    // A network splits bytes where it likes, so a simulation does too.
    if (call.driven_by() != nullptr && call.choose(4) == 0) {
        count = 1 + call.choose(static_cast<std::uint32_t>(count));
    }
    std::memcpy(into.data(), &ring_[head_], count);
    size_ -= count;
    head_ = size_ == 0 ? 0 : (head_ + count) % capacity;
    hold.unlock();
    peer_->announce(call, io_side::write);
    return static_cast<long>(count);
}

long memory_end::send(std::span<const net::const_buffer> pieces) noexcept {
    runtime_call call(mobility::stays);
    memory_end& to = *peer_;
    std::unique_lock hold(*link_lock_);
    if (to.ended_) return -EPIPE;
    const std::size_t before = to.size_;
    for (net::const_buffer rest : pieces) {
        while (rest.size() != 0 && to.size_ != capacity) {
            const std::size_t tail = (to.head_ + to.size_) % capacity;
            const std::size_t count = std::min({rest.size(), capacity - to.size_, capacity - tail});
            std::memcpy(&to.ring_[tail], rest.data(), count);
            to.size_ += count;
            rest = rest.after(count);
        }
        if (rest.size() != 0 && to.size_ == before) return -EAGAIN;
    }
    const std::size_t sent = to.size_ - before;
    hold.unlock();
    to.announce(call, io_side::read);
    return static_cast<long>(sent);
}

long memory_end::shut(int how) noexcept {
    runtime_call call(mobility::stays);
    {
        const std::lock_guard hold(*link_lock_);
        ended_ |= how != SHUT_WR;
        peer_->ended_ |= how != SHUT_RD;
    }
    for (const io_side side : both_sides) {
        announce(call, side);
        peer_->announce(call, side);
    }
    return 0;
}

bool memory_end::is_ready(io_side side) const noexcept {
    const std::lock_guard hold(*link_lock_);
    return side == io_side::read ? size_ != 0 || ended_ : peer_->size_ != capacity || peer_->ended_;
}

void memory_end::announce(runtime_call& call, io_side side) noexcept {
    wake_list woken;
    {
        const std::lock_guard hold(slot.lock);
        slot.ready[side] = true;
        woken.claim_from(slot.waiters[side], wait_outcome::retry);
    }
    woken.wake_all(call, {wake_reason::network});
}

} // namespace gort::detail
