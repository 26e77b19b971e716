#include "pipeline.hpp"

#include <gort/gort.hpp>

#include <cerrno>
#include <filesystem>
#include <optional>
#include <unordered_map>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace samefiles {
namespace {

using gort::context;
using gort::recv_chan;
using gort::send_chan;

/// Tests access too: a file of a unique size is never opened, and would be skipped in silence.
gort::result<struct stat> inspect(const char* path) {
    struct stat status{};
    if (lstat(path, &status) != 0 ||
        (S_ISREG(status.st_mode) && faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) != 0)) {
        return std::unexpected(std::error_code(errno, std::system_category()));
    }
    return status;
}

void walk(const context& stop, const std::string& root, const send_chan<file>& out,
          const send_chan<problem>& problems) {
    const gort::close_guard closing(out);
    std::vector<std::string> pending{root}; // not recursion: a tree can be deeper than a stack
    while (!pending.empty() && !stop.err()) {
        const std::string directory = std::move(pending.back());
        pending.pop_back();
        std::error_code error;
        for (std::filesystem::directory_iterator entry(directory, error), end;
             !error && entry != end; entry.increment(error)) {
            const std::string& path = entry->path().native();
            const auto status = inspect(path.c_str());
            if (!status) {
                if (!problems.send(stop, {path, status.error()})) return;
            } else if (S_ISDIR(status->st_mode)) {
                pending.push_back(path);
            } else if (S_ISREG(status->st_mode)) {
                const auto size = static_cast<std::uint64_t>(status->st_size);
                if (!out.send(stop, {path, size, {status->st_dev, status->st_ino}})) return;
            }
        }
        if (error && !problems.send(stop, {directory, error})) return;
    }
}

/// Holds back the first file of each size until a second one turns up.
void keep_shared_sizes(const context& stop, const recv_chan<file>& in, const send_chan<file>& out,
                       counters& progress) {
    const gort::close_guard closing(out);
    const auto pass_on = [&](file&& candidate) {
        progress.bytes_to_hash += candidate.size;
        return out.send(stop, std::move(candidate)).has_value();
    };
    std::unordered_map<std::uint64_t, std::optional<file>> first_of_size;
    for (file next : in.range(stop)) {
        ++progress.files_found;
        const auto [slot, is_first] = first_of_size.try_emplace(next.size);
        std::optional<file>& held = slot->second;
        if (is_first) {
            held = std::move(next);
            continue;
        }
        std::optional<file> first = std::exchange(held, std::nullopt);
        if ((first && !pass_on(std::move(*first))) || !pass_on(std::move(next))) return;
    }
}

void hash_files(const context& stop, const recv_chan<file>& in, search& into) {
    hasher sha256;
    for (file next : in.range(stop)) {
        const auto sum = sha256.hash(stop, next.path, into.progress.bytes_hashed);
        const auto sent = sum ? into.hashed.send(stop, {std::move(next), *sum})
                              : into.problems.send(stop, {std::move(next.path), sum.error()});
        if (!sent) return;
    }
}

} // namespace

void start_search(gort::task_group& tasks, const std::string& root, search& into) {
    const gort::chan<file> found(backlog);
    const gort::chan<file> candidates(backlog);
    tasks.go([=, &into](const context& stop) { walk(stop, root, found, into.problems); });
    tasks.go([=, &into](const context& stop) {
        keep_shared_sizes(stop, found, candidates, into.progress);
    });
    tasks.go([=, &into](const context& stop) {
        const gort::close_guard closing(into.hashed);
        gort::with_tasks(stop, [&](gort::task_group& hashers) {
            for (int i = 0; i < gort::procs(); ++i) {
                hashers.go([&](const context& own) { hash_files(own, candidates, into); });
            }
        });
    });
}

} // namespace samefiles
