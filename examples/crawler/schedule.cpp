#include "schedule.hpp"

#include <algorithm>

namespace crawler {

void schedule::add(errand next) {
    host& own = hosts_[next.target.host];
    if (own.waiting.empty()) turns_.emplace(std::max(own.free_at, gort::clock::now()), &own);
    own.waiting.push_back(std::move(next));
}

std::optional<errand> schedule::take_due() {
    const gort::clock::time_point now = gort::clock::now();
    if (next_due() > now) return std::nullopt;
    host& own = *turns_.extract(turns_.begin()).mapped();
    errand next = std::move(own.waiting.front());
    own.waiting.pop_front();
    own.free_at = now + spacing_;
    if (!own.waiting.empty()) turns_.emplace(own.free_at, &own);
    return next;
}

gort::clock::time_point schedule::next_due() const noexcept {
    return empty() ? gort::clock::time_point::max() : turns_.begin()->first;
}

} // namespace crawler
