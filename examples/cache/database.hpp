// The slow table: items(id INTEGER PRIMARY KEY, name TEXT, description TEXT), in SQLite.
#pragma once

#include "bloom_filter.hpp"
#include "item.hpp"

#include <gort/chan.hpp>
#include <gort/prometheus.hpp>

#include <chrono>
#include <optional>
#include <stdexcept>

struct sqlite3;

namespace cache {

/// The item cannot be had in time, and the request is shed.
class overloaded : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct database_settings {
    /// Empty for a sample in memory, with items 1 to 10,000.
    std::string path;
    /// So many reads run at once, whatever else has failed.
    int connections;
    /// Added to each read, to stand for a distant or busy database.
    std::chrono::milliseconds delay;
};

/// Throws std::runtime_error with SQLite's message.
class database {
public:
    /// How long a read waits for a connection, and then for a writer's lock.
    static constexpr std::chrono::milliseconds patience{2'000};

    database(database_settings settings, gort::prometheus::registry& metrics);

    /// Throws `overloaded` if no connection comes free in time.
    [[nodiscard]] item read(item_id id) const;

    /// A filter of all ids, unless the database is as it was when the last call returned.
    [[nodiscard]] std::optional<bloom_filter> filter_if_changed();

private:
    using connection = std::shared_ptr<sqlite3>;

    const database_settings settings_;
    const gort::chan<connection> idle_;
    connection watcher_;
    std::optional<std::int64_t> filtered_version_;
    const gort::prometheus::counter reads_;
    const gort::prometheus::gauge reads_in_progress_;
    const gort::prometheus::counter scans_;
};

} // namespace cache
