// A request's target: its host, path and query.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace gort::http::detail {

/// Views of the target that was parsed, and of the storage that was given with it.
struct target_parts {
    std::string_view host; // empty unless the target is a whole URL
    std::string_view raw_path;
    std::string_view path;
    std::string_view query; // its escapes are known to be sound
};

/// Throws an http::error. `storage` is used only if the path has escapes.
target_parts parse_target(std::string_view target, std::string& storage);

bool is_host(std::string_view text) noexcept;

/// Removes the first parameter from a query, and returns its name and value, still encoded.
std::pair<std::string_view, std::string_view> take_parameter(std::string_view& query) noexcept;
std::string decode_parameter(std::string_view text);

/// Walks a path's segments, decoded. An escaped slash does not end one.
class path_cursor {
public:
    explicit path_cursor(const target_parts& target) noexcept
        : raw_(target.raw_path), decoded_(target.path) {}

    [[nodiscard]] bool at_end() const noexcept { return raw_.empty(); }
    /// All of the segments that are left.
    [[nodiscard]] std::string_view rest() const noexcept { return decoded_.substr(1); }
    std::string_view take() noexcept;

private:
    // Each is empty, or starts with a slash.
    std::string_view raw_;
    std::string_view decoded_;
};

} // namespace gort::http::detail
