// The read-through cache. A request stops at the first of these that can answer it:
//
//     the Bloom filter   knows most ids that do not exist
//     the local tier     has what this process used in the last second
//     singleflight       makes one goroutine go on for all who want the id
//     Redis              has what any process loaded; if not, its lock picks the one to go on
//     the database       takes a bounded number of reads at once
#pragma once

#include "database.hpp"
#include "local_tier.hpp"
#include "shared_tier.hpp"

#include <gort/context.hpp>
#include <gort/shared_mutex.hpp>
#include <gort/singleflight.hpp>
#include <gort/wait_group.hpp>

#include <array>

namespace cache {

struct settings {
    database_settings database;
    shared_settings shared;
    /// The longest that an item is served after it was read.
    std::chrono::milliseconds lifetime;
    std::size_t local_bytes;
    /// Loaded at the start, with those that were hot before it.
    std::vector<item_id> warm;
};

enum class source : std::uint8_t { filter, local, redis, database };
inline constexpr std::array<std::string_view, 4> source_names{"filter", "local", "redis",
                                                              "database"};

struct answer {
    item value;
    source from;
};

class read_through {
public:
    /// Returns warm.
    read_through(const settings& chosen, gort::prometheus::registry& metrics);
    ~read_through() { running_.cancel(); }

    /// Throws `overloaded`, or what the database does.
    [[nodiscard]] answer get(item_id id);

private:
    [[nodiscard]] bool may_exist(item_id id);
    [[nodiscard]] answer look_up(item_id id);
    [[nodiscard]] answer fetch(item_id id);
    item load_and_share(item_id id, const std::string& token);
    [[nodiscard]] std::chrono::milliseconds lifetime_of(const item& value) const;

    void warm(std::vector<item_id> ids);
    void refresh_hot();
    void update_filter();
    void every_period(const char* name, std::function<void()> chore);

    const settings settings_;
    database database_;
    shared_tier shared_;
    local_tier local_;
    gort::singleflight<item_id, answer> fetches_;
    gort::shared_mutex filter_lock_;
    std::optional<bloom_filter> filter_; // empty while it cannot be trusted

    std::vector<gort::prometheus::counter> answers_; // by source
    const gort::prometheus::counter shed_;
    const gort::prometheus::counter refreshes_;
    std::vector<gort::prometheus::registration> computed_;

    const gort::cancel_scope running_ = gort::with_cancel({});
    gort::wait_group chores_;
};

} // namespace cache
