#include "lookup_limiter.hpp"

namespace gort::curl::detail {

std::optional<lookup_limiter::permit> lookup_limiter::try_acquire(const std::string& host) {
    const std::shared_ptr<semaphore> own = semaphore_of(host);
    if (!own->try_acquire()) return std::nullopt;
    semaphore_guard of_host(*own, 1, std::adopt_lock);
    if (!all_.try_acquire()) return std::nullopt;
    return permit{own, std::move(of_host), semaphore_guard(all_, 1, std::adopt_lock)};
}

result<lookup_limiter::permit> lookup_limiter::acquire(const context& ctx,
                                                       const std::string& host) {
    const std::shared_ptr<semaphore> own = semaphore_of(host);
    if (const result<void> turn = own->acquire(ctx); !turn) return std::unexpected(turn.error());
    semaphore_guard of_host(*own, 1, std::adopt_lock);
    if (const result<void> turn = all_.acquire(ctx); !turn) return std::unexpected(turn.error());
    return permit{own, std::move(of_host), semaphore_guard(all_, 1, std::adopt_lock)};
}

std::shared_ptr<semaphore> lookup_limiter::semaphore_of(const std::string& host) {
    const auto forget = [this, host](const semaphore* unused) {
        delete unused;
        const std::lock_guard hold(lock_);
        const auto found = hosts_.find(host);
        if (found != hosts_.end() && found->second.expired()) hosts_.erase(found);
    };
    // Made and dropped outside the lock, which its deleter takes.
    std::shared_ptr<semaphore> fresh(new semaphore(most_for_one_host), forget);

    const std::lock_guard hold(lock_);
    std::weak_ptr<semaphore>& known = hosts_[host];
    if (std::shared_ptr<semaphore> in_use = known.lock()) return in_use;
    known = fresh;
    return fresh;
}

} // namespace gort::curl::detail
