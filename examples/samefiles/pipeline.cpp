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

void walk(const std::string& root, const send_chan<file>& out, const send_chan<problem>& problems) {
    const gort::close_guard closing(out);
    std::vector<std::string> pending{root}; // not recursion: a tree can be deeper than a stack
    while (!pending.empty()) {
        const std::string directory = std::move(pending.back());
        pending.pop_back();
        std::error_code error;
        for (std::filesystem::directory_iterator entry(directory, error), end;
             !error && entry != end; entry.increment(error)) {
            const std::string& path = entry->path().native();
            const auto status = inspect(path.c_str());
            if (!status) {
                problems.send({path, status.error()});
            } else if (S_ISDIR(status->st_mode)) {
                pending.push_back(path);
            } else if (S_ISREG(status->st_mode)) {
                out.send({.path = path,
                          .size = static_cast<std::uint64_t>(status->st_size),
                          .inode = {status->st_dev, status->st_ino}});
            }
        }
        if (error) problems.send({directory, error});
    }
}

/// Holds back the first file of each size until a second one turns up.
void keep_shared_sizes(const recv_chan<file>& in, const send_chan<file>& out,
                       const std::shared_ptr<counters>& progress) {
    const gort::close_guard closing(out);
    const auto pass_on = [&](file&& candidate) {
        progress->bytes_to_hash += candidate.size;
        out.send(std::move(candidate));
    };
    std::unordered_map<std::uint64_t, std::optional<file>> first_of_size;
    for (file next : in) {
        ++progress->files_found;
        const auto [slot, is_first] = first_of_size.try_emplace(next.size);
        std::optional<file>& held = slot->second;
        if (is_first) {
            held = std::move(next);
            continue;
        }
        if (auto first = std::exchange(held, std::nullopt)) pass_on(std::move(*first));
        pass_on(std::move(next));
    }
}

void hash_files(const recv_chan<file>& in, const send_chan<hashed_file>& out,
                const send_chan<problem>& problems, const std::shared_ptr<counters>& progress) {
    hasher sha256;
    for (file next : in) {
        if (const auto sum = sha256.hash(next.path, progress->bytes_hashed)) {
            out.send({std::move(next), *sum});
        } else {
            problems.send({std::move(next.path), sum.error()});
        }
    }
}

} // namespace

search start_search(const std::string& root) {
    constexpr int backlog = 256;
    const gort::chan<file> found(backlog);
    const gort::chan<file> candidates(backlog);
    const gort::chan<hashed_file> hashed(backlog);
    const gort::chan<problem> problems;
    const auto progress = std::make_shared<counters>();

    gort::go(walk, root, found, problems);
    gort::go(keep_shared_sizes, found, candidates, progress);
    gort::go([=] {
        gort::wait_group hashers;
        for (int i = 0; i < gort::procs(); ++i) {
            hashers.go(hash_files, candidates, hashed, problems, progress);
        }
        hashers.wait();
        hashed.close();
    });
    return {hashed, problems, progress};
}

} // namespace samefiles
