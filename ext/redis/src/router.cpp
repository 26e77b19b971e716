#include "router.hpp"

#include <mutex>

namespace gort::redis::detail {

result<void> router::exchange_apart(const context& ctx, const request& asked) {
    constexpr std::size_t max_spare = 16;

    std::list<link> surplus; // closed once the lock is free
    std::unique_lock hold(lock_);
    if (closed_) return std::unexpected(error(gort::errc::closed));
    if (spare_.empty()) spare_.emplace_front(dialer_, true);
    const auto borrowed = spare_.begin();
    lent_.splice(lent_.begin(), spare_, borrowed);
    hold.unlock();

    result<void> outcome = borrowed->exchange(ctx, asked);

    hold.lock();
    std::list<link>& home = spare_.size() < max_spare ? spare_ : surplus;
    home.splice(home.begin(), lent_, borrowed);
    return outcome;
}

void router::close() {
    shared_.close();
    const std::lock_guard hold(lock_);
    closed_ = true;
    for (link& each : lent_) each.close();
    spare_.clear();
}

} // namespace gort::redis::detail
