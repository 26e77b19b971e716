#include "workloads.hpp"

#include <mutex>
#include <shared_mutex>
#include <span>

namespace bench {
namespace {

constexpr int64_t table_size = 64;

int64_t& entry(std::span<int64_t> table, int64_t index) {
    return table[static_cast<std::size_t>(index % table_size)];
}

} // namespace

int64_t mutex(int64_t n) {
    gort::mutex lock;
    std::vector<int64_t> table(table_size);
    in_parallel(8, [&lock, n, entries = std::span(table)](int64_t id) {
        for (int64_t i = 0, count = n / 8; i < count; ++i) {
            const std::lock_guard hold(lock);
            ++entry(entries, i + id);
        }
        return 0;
    });
    return total(table);
}

int64_t rw_mutex(int64_t n) {
    gort::shared_mutex lock;
    std::vector<int64_t> table(table_size);
    const int64_t all_reads = in_parallel(8, [&lock, n, entries = std::span(table)](int64_t id) {
        int64_t reads = 0;
        for (int64_t i = 0, count = n / 8; i < count; ++i) {
            if (i % 1000 == 0) {
                const std::lock_guard writing(lock);
                ++entry(entries, i + id);
                continue;
            }
            const std::shared_lock reading(lock);
            if (entry(entries, i + id) >= 0) ++reads;
        }
        return reads;
    });
    return all_reads + total(table);
}

} // namespace bench
