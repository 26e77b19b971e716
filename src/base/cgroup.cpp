#include "base/cgroup.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <memory>
#include <string_view>
#include <system_error>
#include <vector>

namespace gort::detail {
namespace {

using words = std::vector<std::string_view>;

/// Not through a stream, whose descriptor a concurrent fork and exec would inherit.
std::string read_file(const std::string& path) {
    std::string text;
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"),
                                                               &std::fclose);
    if (file) {
        for (int one = 0; (one = std::getc(file.get())) != EOF;) text += static_cast<char>(one);
    } else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) {
        throw std::system_error(errno, std::system_category());
    }
    return text;
}

words split(std::string_view text, std::string_view separators) {
    words parts;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find_first_of(separators), text.size());
        if (end != 0) parts.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return parts;
}

bool lists_cpu(std::string_view controllers) {
    return std::ranges::count(split(controllers, ","), "cpu") != 0;
}

/// mountinfo writes a blank or a backslash as three octal digits.
std::string unescape(std::string_view field) {
    std::string path;
    while (!field.empty()) {
        const std::string_view digits = field.substr(1, 3);
        unsigned char code = 0;
        const bool escaped =
            field.front() == '\\' && digits.size() == 3 &&
            std::from_chars(digits.begin(), digits.end(), code, 8).ptr == digits.end();
        path += escaped ? static_cast<char>(code) : field.front();
        field.remove_prefix(escaped ? 4 : 1);
    }
    return path;
}

struct membership {
    bool version_1;
    std::string path;
};

std::optional<membership> find_membership(std::string_view text) {
    std::optional<membership> found;
    for (const std::string_view line : split(text, "\n")) { // ID:CONTROLLERS:PATH
        const std::size_t first = line.find(':');
        const std::size_t second = line.find(':', first + 1);
        if (second == std::string_view::npos) continue;
        const std::string path(line.substr(second + 1));
        if (lists_cpu(line.substr(first + 1, second - first - 1))) return membership{true, path};
        if (line.starts_with("0::")) found = {false, path};
    }
    return found;
}

std::optional<int> quota_in(const std::string& directory, bool version_1) {
    const std::string text = version_1 ? read_file(directory + "/cpu.cfs_quota_us") + ' ' +
                                             read_file(directory + "/cpu.cfs_period_us")
                                       : read_file(directory + "/cpu.max");
    std::vector<std::int64_t> numbers;
    for (const std::string_view word : split(text, " \t\r\n")) {
        std::int64_t number = 0;
        const char* end = std::from_chars(word.begin(), word.end(), number).ptr;
        if (end != word.end() || number <= 0) return std::nullopt; // "max" and -1 too
        numbers.push_back(number);
    }
    if (numbers.size() != 2) return std::nullopt;
    const std::int64_t cores = ((numbers[0] - 1) / numbers[1]) + 1;
    return static_cast<int>(std::min<std::int64_t>(cores, std::numeric_limits<int>::max()));
}

/// The directories from a mount point down to the cgroup. None if the mount does not show it.
std::vector<std::string> directories_under(std::string_view mount, const membership& own) {
    // ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS [TAG...] - TYPE SOURCE SUPER_OPTIONS
    const words fields = split(mount, " ");
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() < 6 || fields.end() - dash < 3) return {};
    const bool serves =
        own.version_1 ? dash[1] == "cgroup" && lists_cpu(fields.back()) : dash[1] == "cgroup2";
    const std::string mount_root = unescape(fields[3]);
    const words shown = split(mount_root, "/");
    const words path = split(own.path, "/");
    const auto [unmatched, below] = std::ranges::mismatch(shown, path);
    if (!serves || unmatched != shown.end() || std::count(below, path.end(), "..") != 0) return {};

    std::vector<std::string> directories{unescape(fields[4])};
    for (auto part = below; part != path.end(); ++part) {
        directories.push_back(directories.back() + '/' + std::string(*part));
    }
    return directories;
}

std::optional<int> read_quota(const std::string& root) {
    const std::optional<membership> own = find_membership(read_file(root + "/proc/self/cgroup"));
    if (!own) return std::nullopt;
    std::optional<int> tightest;
    const std::string mounts = read_file(root + "/proc/self/mountinfo");
    for (const std::string_view mount : split(mounts, "\n")) {
        for (const std::string& directory : directories_under(mount, *own)) {
            const std::optional<int> cores = quota_in(root + directory, own->version_1);
            if (cores && (!tightest || *cores < *tightest)) tightest = cores;
        }
    }
    return tightest;
}

} // namespace

std::optional<int> cpu_quota(const std::string& root) noexcept {
    constinit static std::atomic<int> last_read{0};
    try {
        const std::optional<int> quota = read_quota(root);
        last_read = quota.value_or(0);
        return quota;
    } catch (const std::exception&) {
        const int cores = last_read;
        return cores != 0 ? std::optional(cores) : std::nullopt;
    }
}

} // namespace gort::detail
