// The search, as goroutines joined by channels:
//
//     walk --> keep_shared_sizes --> hash_files (one for each processor) --> hashed
//       |                                |
//       +--------------------------------+---------------------------------> problems
//
// The buffers are bounded, so a fast walk waits for slow hashing. Every stage ends when its context
// is done, and closes its output.
#pragma once

#include "hasher.hpp"

#include <gort/chan.hpp>
#include <gort/task_group.hpp>

#include <atomic>
#include <cstdint>
#include <string>
#include <system_error>
#include <utility>

#include <sys/types.h>

namespace samefiles {

struct file {
    std::string path;
    std::uint64_t size = 0;
    std::pair<dev_t, ino_t> inode; // hard links share it
};

struct hashed_file {
    file source;
    digest sum;
};

struct problem {
    std::string path;
    std::error_code error;
};

struct counters {
    std::atomic<std::uint64_t> files_found = 0;
    std::atomic<std::uint64_t> bytes_to_hash = 0;
    std::atomic<std::uint64_t> bytes_hashed = 0;
};

inline constexpr int backlog = 256;

struct search {
    gort::chan<hashed_file> hashed{backlog}; // closed when the search is over
    gort::chan<problem> problems;            // unbuffered, so none is left once `hashed` is closed
    counters progress;
};

/// Starts hashing the regular files under `root` that have the same size as another.
void start_search(gort::task_group& tasks, const std::string& root, search& into);

} // namespace samefiles
