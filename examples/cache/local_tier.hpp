// The items that this process used last, within a number of bytes, and how often each is asked for.
#pragma once

#include "item.hpp"

#include <gort/clock.hpp>
#include <gort/mutex.hpp>

#include <list>
#include <optional>
#include <unordered_map>
#include <vector>

namespace cache {

class local_tier {
public:
    explicit local_tier(std::size_t capacity) : capacity_(capacity) {}

    /// Empty if it is not here, or has expired.
    [[nodiscard]] std::optional<item> find(item_id id);
    /// One that would take more than an eighth of the capacity is not kept.
    void store(item_id id, item value, gort::clock::time_point expiry);

    /// Existing items that were asked for at least `least` times since the last call, hottest
    /// first.
    [[nodiscard]] std::vector<item_id> take_hottest(std::size_t limit, int least);
    [[nodiscard]] std::size_t bytes();

private:
    struct entry {
        item_id id;
        item value;
        gort::clock::time_point expiry;
        std::uint64_t period; // the one in which `uses` were counted
        int uses;
    };

    static std::size_t cost_of(const item& value);
    void erase(std::list<entry>::iterator place);

    const std::size_t capacity_;
    gort::mutex lock_;
    std::list<entry> by_recency_; // newest first; expired ones stay, for their counts
    std::unordered_map<item_id, std::list<entry>::iterator> by_id_;
    std::size_t bytes_ = 0;
    std::uint64_t period_ = 0;
};

} // namespace cache
