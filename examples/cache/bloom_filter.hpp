// A set that never denies a member, and mistakes about one stranger in a thousand for one.
#pragma once

#include "item.hpp"

#include <cstddef>
#include <vector>

namespace cache {

class bloom_filter {
public:
    explicit bloom_filter(std::size_t members) : bits_((members + 64) * bits_per_member) {}

    void add(item_id id) {
        for (std::uint64_t i = 0; i < probes; ++i) bits_[position(id, i)] = true;
    }

    [[nodiscard]] bool may_contain(item_id id) const {
        for (std::uint64_t i = 0; i < probes; ++i) {
            if (!bits_[position(id, i)]) return false;
        }
        return true;
    }

private:
    static constexpr std::size_t bits_per_member = 15;
    static constexpr std::uint64_t probes = 10;

    /// Ids are often consecutive, and std::hash leaves them so.
    static std::uint64_t scatter(std::uint64_t x) {
        for (int round = 0; round < 3; ++round) x = (x ^ (x >> 32)) * 0x9e3779b97f4a7c15;
        return x ^ (x >> 32);
    }

    [[nodiscard]] std::size_t position(item_id id, std::uint64_t probe) const {
        return scatter(scatter(static_cast<std::uint64_t>(id)) + probe) % bits_.size();
    }

    std::vector<bool> bits_;
};

} // namespace cache
