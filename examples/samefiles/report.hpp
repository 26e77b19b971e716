// What samefiles prints: the groups on standard output, and all else on standard error.
#pragma once

#include "pipeline.hpp"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <unistd.h>

namespace samefiles {

/// Two or more files with the same contents.
struct group {
    digest sum;
    std::vector<file> files;
    std::uint64_t wasted_bytes;
};

void print_groups(std::span<const group> groups);

/// On a terminal, one line that is redrawn; in a log, a new line now and then.
class status_line {
public:
    [[nodiscard]] std::chrono::milliseconds period() const;
    void show(const counters& progress);
    void report(const problem& skipped);
    void clear();
    void summarise(const counters& progress, std::span<const group> groups) const;
    [[nodiscard]] std::size_t problems() const { return problems_; }

private:
    bool terminal_ = isatty(STDERR_FILENO) == 1;
    bool drawn_ = false;
    std::size_t problems_ = 0;
};

} // namespace samefiles
