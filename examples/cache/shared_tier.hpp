// The items in Redis, which all processes share, and the locks under which they are loaded.
//
//     PREFIXitem:ID           "-" for no such item, "=JSON", "zSIZE BYTES" with zlib's bytes, or
//                             "sSIZE COUNT TOKEN" when those are split into parts
//     PREFIXpart:TOKEN:N      a part; the token keeps the parts of two versions from mixing
//     PREFIXlock:ID           the token of whoever is loading the item
//     PREFIXhot               ids, scored by when each was last hot
//
// After any failure to reach Redis the tier is down: calls fail at once until probe() succeeds.
#pragma once

#include "item.hpp"

#include <gort/prometheus.hpp>
#include <gort/redis/client.hpp>

#include <atomic>
#include <chrono>
#include <optional>
#include <span>
#include <vector>

namespace cache {

struct shared_settings {
    gort::redis::options redis;
    std::string prefix;
    /// For one command.
    std::chrono::milliseconds timeout;
    /// How long a lock outlives a holder that has died.
    std::chrono::milliseconds lock_time;
};

/// What a look at Redis found.
struct sighting {
    enum class kind : std::uint8_t { found, ours_to_load, being_loaded, unavailable };

    kind what = kind::unavailable;
    item value;
    std::chrono::milliseconds time_left{};
    /// Of the lock, which the caller must give up with store() or unlock().
    std::string token;
};

class shared_tier {
public:
    shared_tier(shared_settings settings, gort::prometheus::registry& metrics);

    /// Finds the item, or else tries for its lock in the same atomic step. One with no more than
    /// `margin` to live counts as missing.
    [[nodiscard]] sighting find_or_lock(item_id id, std::chrono::milliseconds margin);
    /// Stores nothing if the lock has expired, since another process may have stored newer.
    void store(item_id id, const item& value, std::chrono::milliseconds lifetime,
               const std::string& token);
    void unlock(item_id id, const std::string& token) { remove_if(key("lock:", id), token); }
    /// Starts the lock's time afresh.
    void keep_lock(item_id id, const std::string& token);

    void note_hot(std::span<const item_id> ids, std::size_t limit);
    [[nodiscard]] std::vector<item_id> hot_ids();

    /// Reads Redis's own figures into the metrics. If it answers, the tier is up.
    void probe();

private:
    [[nodiscard]] std::string key(const char* kind, item_id id) const;
    [[nodiscard]] std::string part_key(std::string_view token, std::size_t index) const;
    [[nodiscard]] std::optional<std::string> pack(const item& value, const std::string& token,
                                                  std::chrono::milliseconds lifetime);
    [[nodiscard]] std::optional<item> unpack(std::string_view record);
    void remove_if(const std::string& name, std::string_view expected);

    std::optional<gort::redis::reply> ask(gort::redis::command words);
    std::optional<gort::redis::reply> ask(std::initializer_list<gort::redis::argument> words) {
        return ask(gort::redis::command(words));
    }
    void note_failure(const gort::redis::error& failure);

    const shared_settings settings_;
    const gort::redis::client redis_;
    const std::string token_stem_;
    std::atomic<std::uint64_t> tokens_ = 0;
    std::atomic<bool> up_ = true;

    const gort::prometheus::counter errors_;
    const gort::prometheus::registration up_metric_;
    /// By their names in INFO.
    std::vector<std::pair<std::string, gort::prometheus::gauge>> figures_;
};

} // namespace cache
