// Memos in an SQLite file. Any number of goroutines may call it at once.
//
// SQLite is called directly. While one goroutine waits for the disk, gort runs the others.
#pragma once

#include <gort/chan.hpp>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct sqlite3;

namespace memos {

struct memo {
    std::int64_t id;
    std::string text;
    std::string created;
};

/// Connections to one database, each of which serves one goroutine at a time.
class connection_pool {
public:
    using parameter = std::variant<std::int64_t, std::string_view>;

    connection_pool(const std::string& path, std::size_t size, const char* setup);

    /// Runs one statement to its end, and so commits it. Its rows, if any, are memos.
    std::vector<memo> run(const char* sql, std::initializer_list<parameter> parameters) const;

private:
    using connection = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;

    gort::chan<connection> idle_;
};

/// A change is on the disk by the time its call returns. Failures throw std::runtime_error.
class store {
public:
    explicit store(const std::string& path);

    [[nodiscard]] memo add(std::string_view text) const;
    [[nodiscard]] std::optional<memo> find(std::int64_t id) const;
    [[nodiscard]] std::vector<memo> list(std::int64_t after, std::int64_t limit) const;
    [[nodiscard]] std::optional<memo> replace(std::int64_t id, std::string_view text) const;
    [[nodiscard]] std::optional<memo> remove(std::int64_t id) const;

private:
    connection_pool writer_; // SQLite allows one; the others had better queue than poll
    connection_pool readers_;
};

} // namespace memos
