#include "store.hpp"

#include <sqlite3.h>

#include <stdexcept>

namespace memos {
namespace {

// AUTOINCREMENT keeps the address of a deleted memo from ever naming another.
constexpr const char* writer_setup = R"(
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    CREATE TABLE IF NOT EXISTS memos (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        text TEXT NOT NULL,
        created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))))";

void expect_status(sqlite3* database, int status, int expected = SQLITE_OK) {
    if (status != expected) throw std::runtime_error(sqlite3_errmsg(database));
}

int bind_parameter(sqlite3_stmt* statement, int index, const connection_pool::parameter& value) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
        return sqlite3_bind_int64(statement, index, *number);
    }
    const auto text = std::get<std::string_view>(value);
    const char* first = text.empty() ? "" : text.data(); // a null pointer would bind NULL
    return sqlite3_bind_text64(statement, index, first, text.size(), SQLITE_STATIC, SQLITE_UTF8);
}

std::string text_of(sqlite3_stmt* row, int column) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
    if (text == nullptr) throw std::bad_alloc();
    return {text, static_cast<std::size_t>(sqlite3_column_bytes(row, column))};
}

std::optional<memo> only(std::vector<memo> rows) {
    if (rows.empty()) return std::nullopt;
    return std::move(rows.front());
}

} // namespace

connection_pool::connection_pool(const std::string& path, std::size_t size, const char* setup)
    : idle_(size) {
    for (std::size_t i = 0; i < size; ++i) {
        sqlite3* opened = nullptr;
        const int status = sqlite3_open(path.c_str(), &opened);
        connection database(opened, sqlite3_close);
        if (status != SQLITE_OK || sqlite3_busy_timeout(opened, 5000) != SQLITE_OK ||
            sqlite3_exec(opened, setup, nullptr, nullptr, nullptr) != SQLITE_OK) {
            throw std::runtime_error("open " + path + ": " + sqlite3_errmsg(opened));
        }
        // Each connection would have a database of its own.
        if (*sqlite3_db_filename(opened, "main") == '\0') {
            throw std::runtime_error("the database must be a file, not \"" + path + '"');
        }
        idle_.send(std::move(database));
    }
}

std::vector<memo> connection_pool::run(const char* sql,
                                       std::initializer_list<parameter> parameters) const {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the channel is never closed
    connection taken = *idle_.recv();
    const auto give_back = [&](sqlite3* /*borrowed*/) { idle_.send(std::move(taken)); };
    const std::unique_ptr<sqlite3, decltype(give_back)> loan(taken.get(), give_back);
    sqlite3* database = loan.get();

    sqlite3_stmt* prepared = nullptr;
    expect_status(database, sqlite3_prepare_v2(database, sql, -1, &prepared, nullptr));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
    for (int index = 1; const parameter& value : parameters) {
        expect_status(database, bind_parameter(prepared, index++, value));
    }
    std::vector<memo> rows;
    int status = 0;
    while ((status = sqlite3_step(prepared)) == SQLITE_ROW) {
        rows.push_back(
            {sqlite3_column_int64(prepared, 0), text_of(prepared, 1), text_of(prepared, 2)});
    }
    expect_status(database, status, SQLITE_DONE);
    return rows;
}

store::store(const std::string& path)
    : writer_(path, 1, writer_setup), readers_(path, 4, "PRAGMA query_only = ON") {}

memo store::add(std::string_view text) const {
    return writer_.run("INSERT INTO memos (text) VALUES (?) RETURNING id, text, created", {text})
        .at(0);
}

std::optional<memo> store::find(std::int64_t id) const {
    return only(readers_.run("SELECT id, text, created FROM memos WHERE id = ?", {id}));
}

std::vector<memo> store::list(std::int64_t after, std::int64_t limit) const {
    return readers_.run("SELECT id, text, created FROM memos WHERE id > ? ORDER BY id LIMIT ?",
                        {after, limit});
}

std::optional<memo> store::replace(std::int64_t id, std::string_view text) const {
    return only(writer_.run("UPDATE memos SET text = ? WHERE id = ? RETURNING id, text, created",
                            {text, id}));
}

std::optional<memo> store::remove(std::int64_t id) const {
    return only(writer_.run("DELETE FROM memos WHERE id = ? RETURNING id, text, created", {id}));
}

} // namespace memos
