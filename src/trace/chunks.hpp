// The memory between the threads that make events and the one that writes them out.
//
// A stream fills one chunk at a time, and publishes each event as it is made. The writer reads open
// chunks too, so it never has to stop a thread. Only the writer frees a chunk, once it is sealed.
//
// The epoch changes whenever a file or a flight recorder starts. A stream that finds it changed
// begins a new chunk, so that each of them gets whole chunks, which all begin with a sync.
#pragma once

#include "base/atomics.hpp"
#include "base/event.hpp"
#include "base/published.hpp"

#include <gort/detail/wait_list.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gort::detail::trace {

inline constexpr std::size_t chunk_size = std::size_t{64} << 10;
inline constexpr std::uint32_t shared_stream = 0;
inline constexpr std::uint32_t census_stream = 1;

struct chunk {
    // The stream's. Its releases of `used` and `sealed` pair with the writer's acquires.
    std::atomic<std::uint32_t> used{0};
    std::atomic<bool> sealed{false};
    std::uint32_t stream = 0;
    std::uint32_t epoch = 0;
    published<std::uint64_t> last_tick; // once it is sealed, or has lost events
    // Events dropped after it was full.
    published<std::uint64_t> lost;
    published<std::uint64_t> first_lost_tick;

    // The writer's, or the pool's.
    alignas(64) chunk* next = nullptr;
    std::uint32_t written = 0;

    alignas(64) std::array<std::byte, chunk_size - 128> bytes;
};

static_assert(sizeof(chunk) == chunk_size);

class chunk_pool {
public:
    // For streams, inside a call.

    /// Zero while nothing records.
    [[nodiscard]] std::uint32_t epoch() const noexcept { return epoch_.load(relaxed); }
    /// Whether the writer is so far behind that events must be dropped.
    [[nodiscard]] bool is_backed_up() const noexcept;
    /// Seals `full`, which may be null, and continues its stream; without one it begins a stream.
    chunk& replace(chunk* full, std::uint32_t in_epoch, bool shared) noexcept;
    void seal(chunk& open) noexcept;

    // For the writer.

    void set_epoch(std::uint32_t next) noexcept { epoch_.store(next); }
    /// The chunks that have been opened since the last call, oldest first, linked by `next`.
    chunk* take_opened() noexcept;
    void note_written() noexcept { unwritten_.fetch_sub(1, relaxed); }
    void recycle(chunk& spent) noexcept;
    void release_spares() noexcept;

    event bell; // wakes the writer

private:
    alignas(64) std::atomic<std::uint32_t> epoch_{0};
    alignas(64) std::atomic<std::uint32_t> unwritten_{0}; // sealed chunks
    short_lock lock_;
    std::uint32_t streams_ = census_stream;
    std::uint32_t spare_count_ = 0;
    chunk* spares_ = nullptr;
    chunk* newest_opened_ = nullptr;
};

[[gnu::visibility("hidden")]] extern constinit chunk_pool chunks;

} // namespace gort::detail::trace
