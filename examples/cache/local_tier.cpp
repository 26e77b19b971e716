#include "local_tier.hpp"

#include <algorithm>
#include <mutex>

namespace cache {

std::size_t local_tier::cost_of(const item& value) {
    constexpr std::size_t bookkeeping = 200;
    return bookkeeping + (value ? value->capacity() : 0);
}

void local_tier::erase(std::list<entry>::iterator place) {
    bytes_ -= cost_of(place->value);
    by_id_.erase(place->id);
    by_recency_.erase(place);
}

std::optional<item> local_tier::find(item_id id) {
    const gort::clock::time_point now = gort::clock::now();
    const std::lock_guard hold(lock_);
    const auto found = by_id_.find(id);
    if (found == by_id_.end()) return std::nullopt;
    by_recency_.splice(by_recency_.begin(), by_recency_, found->second);
    entry& used = *found->second;
    used.uses = std::exchange(used.period, period_) == period_ ? used.uses + 1 : 1;
    if (now >= used.expiry) return std::nullopt;
    return used.value;
}

void local_tier::store(item_id id, item value, gort::clock::time_point expiry) {
    const std::size_t cost = cost_of(value);
    const std::lock_guard hold(lock_);
    int uses = 0;
    if (const auto found = by_id_.find(id); found != by_id_.end()) {
        if (found->second->period == period_) uses = found->second->uses;
        erase(found->second);
    }
    if (cost > capacity_ / 8) return;
    while (bytes_ + cost > capacity_) erase(std::prev(by_recency_.end()));
    by_recency_.push_front({id, std::move(value), expiry, period_, uses});
    by_id_[id] = by_recency_.begin();
    bytes_ += cost;
}

std::vector<item_id> local_tier::take_hottest(std::size_t limit, int least) {
    std::vector<std::pair<int, item_id>> ranked;
    {
        const std::lock_guard hold(lock_);
        for (const entry& each : by_recency_) {
            if (each.period != period_) break; // and so are all the older ones
            if (each.value && each.uses >= least) ranked.emplace_back(each.uses, each.id);
        }
        ++period_;
    }
    std::ranges::sort(ranked, std::greater());
    std::vector<item_id> hottest(std::min(limit, ranked.size()));
    for (std::size_t i = 0; i < hottest.size(); ++i) hottest[i] = ranked[i].second;
    return hottest;
}

std::size_t local_tier::bytes() {
    const std::lock_guard hold(lock_);
    return bytes_;
}

} // namespace cache
