#include "database.hpp"

#include <gort/blocking.hpp>
#include <gort/context.hpp>
#include <gort/sleep.hpp>

#include <sqlite3.h>

#include <functional>

namespace cache {
namespace {

// Every hundredth item is worth compressing, and every 2,500th is too large for one key even then.
constexpr const char* sample_table = R"(
CREATE TABLE items(id INTEGER PRIMARY KEY, name TEXT NOT NULL, description TEXT NOT NULL);
WITH RECURSIVE
    ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 10000),
    noise(n, x) AS (SELECT 1, 1 UNION ALL SELECT n + 1, x * 48271 % 2147483647 FROM noise
                    WHERE n < 100000)
INSERT INTO items SELECT id, 'Item ' || id, CASE
    WHEN id % 2500 = 0 THEN (SELECT group_concat(x, ' ') FROM noise)
    WHEN id % 100 = 0 THEN replace(hex(zeroblob(1000)), '00', 'A long story. ')
    ELSE 'The description of item ' || id || '.' END
FROM ids;
)";

void check(sqlite3* handle, int status) {
    if (status == SQLITE_OK || status == SQLITE_DONE) return;
    const std::string why = std::string("database: ") + sqlite3_errmsg(handle);
    if (status == SQLITE_BUSY) throw overloaded(why);
    throw std::runtime_error(why);
}

std::shared_ptr<sqlite3> open_database(const std::string& path) {
    sqlite3* opened = nullptr;
    // The connections of a process share a "memdb" whose name starts with a slash.
    const int status = path.empty()
                           ? sqlite3_open_v2("/sample", &opened,
                                             SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "memdb")
                           : sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
    std::shared_ptr<sqlite3> handle(opened, sqlite3_close);
    if (status != SQLITE_OK) throw std::runtime_error(path + ": " + sqlite3_errstr(status));
    sqlite3_busy_timeout(opened, static_cast<int>(database::patience.count()));
    return handle;
}

void for_each_row(sqlite3* handle, const char* query, std::optional<item_id> parameter,
                  const std::function<void(sqlite3_stmt*)>& visit) {
    gort::blocking([&] {
        sqlite3_stmt* prepared = nullptr;
        check(handle, sqlite3_prepare_v2(handle, query, -1, &prepared, nullptr));
        const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared,
                                                                          sqlite3_finalize);
        if (parameter) check(handle, sqlite3_bind_int64(prepared, 1, *parameter));
        int status = SQLITE_OK;
        while ((status = sqlite3_step(prepared)) == SQLITE_ROW) visit(prepared);
        check(handle, status);
    });
}

std::int64_t number_from(sqlite3* handle, const char* query) {
    std::int64_t number = 0;
    for_each_row(handle, query, {},
                 [&](sqlite3_stmt* row) { number = sqlite3_column_int64(row, 0); });
    return number;
}

item select_item(sqlite3* handle, item_id id) {
    item found;
    for_each_row(
        handle,
        "SELECT json_object('id', id, 'name', name, 'description', description) || char(10)"
        " FROM items WHERE id = ?",
        id, [&](sqlite3_stmt* row) {
            const auto* text = static_cast<const char*>(sqlite3_column_blob(row, 0));
            const auto size = static_cast<std::size_t>(sqlite3_column_bytes(row, 0));
            found = std::make_shared<const std::string>(text, size);
        });
    return found;
}

} // namespace

database::database(database_settings settings, gort::prometheus::registry& metrics)
    : settings_(std::move(settings)), idle_(settings_.connections),
      watcher_(open_database(settings_.path)),
      reads_(metrics.add_counter("cache_database_reads_total", "Items read from the database.")),
      reads_in_progress_(
          metrics.add_gauge("cache_database_reads_in_progress", "Database connections in use.")),
      scans_(metrics.add_counter("cache_database_scans_total",
                                 "Scans of all ids, each to build a Bloom filter.")) {
    sqlite3* const handle = watcher_.get();
    if (settings_.path.empty()) {
        check(handle, sqlite3_exec(handle, sample_table, nullptr, nullptr, nullptr));
    }
    for_each_row(handle, "SELECT id, name, description FROM items LIMIT 0", {}, {});
    for (int i = 0; i < settings_.connections; ++i) idle_.send(open_database(settings_.path));
}

item database::read(item_id id) const {
    const gort::cancel_scope waiting = gort::with_timeout({}, patience);
    const gort::result<connection> borrowed = idle_.recv(waiting);
    if (!borrowed) throw overloaded("the database is too busy");
    reads_.add();
    reads_in_progress_.add();
    const auto give_back = [&](sqlite3* /*handle*/) {
        reads_in_progress_.subtract();
        idle_.send(*borrowed);
    };
    const std::unique_ptr<sqlite3, decltype(give_back)> loan(borrowed->get(), give_back);
    gort::sleep_for(settings_.delay);
    return select_item(loan.get(), id);
}

std::optional<bloom_filter> database::filter_if_changed() {
    sqlite3* const handle = watcher_.get();
    const std::optional<std::int64_t> last = std::exchange(filtered_version_, std::nullopt);
    // Read first, so that a change during the scan brings another.
    const std::int64_t version = number_from(handle, "PRAGMA data_version");
    if (last == version) {
        filtered_version_ = version;
        return std::nullopt;
    }
    scans_.add();
    bloom_filter ids(static_cast<std::size_t>(number_from(handle, "SELECT count(*) FROM items")));
    for_each_row(handle, "SELECT id FROM items", {},
                 [&](sqlite3_stmt* row) { ids.add(sqlite3_column_int64(row, 0)); });
    filtered_version_ = version;
    return ids;
}

} // namespace cache
