// The numbers of the trace file, shared by the writer and the reader; see docs/trace-format.md.
// Stored files depend on them: add to the ends, and raise the version when you do.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace gort::trace_format {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::array<unsigned char, 8> magic{0x89, 'G', 'O', 'R', 'T', '\r', '\n', 0x1a};
inline constexpr std::uint32_t version = 1;
inline constexpr std::size_t largest_payload = std::size_t{1} << 20;

// NOLINTNEXTLINE(performance-enum-size): as it is in the file
enum class block : std::uint32_t { process = 1, clock, sites, events, lost, begin, end };

struct block_header {
    block kind;
    std::uint32_t size;
    std::uint32_t payload_check;
    std::uint32_t header_check; // of the three fields above
};

enum class event : std::uint8_t {
    sync = 1,
    exists,
    name,
    start,
    wake,
    move,
    run,
    park,
    yield,
    end,
    retake,
    suspend,
    attach,
    detach,
    channel,
    send,
    send_to_waiter,
    receive,
    receive_from_waiter,
    close,
    region_begin,
    region_end,
    mark,
};

enum class reason : std::uint8_t {
    spawn,
    send,
    receive,
    close,
    select,
    timer,
    network,
    lock,
    cancel,
    yield,
    steal,
    preempt,
    blocking_call,
    finish,
    global_queue,
    other,
};

enum class wait : std::uint8_t {
    none = 1,
    chan_send,
    chan_recv,
    nil_chan,
    select,
    sleep,
    wait_group,
    mutex,
    shared_mutex,
    condition,
    once,
    semaphore,
    singleflight,
    task,
    network,
};

/// Takes eight bytes a step, so that checking costs the traced program next to nothing.
inline std::uint32_t checksum(std::span<const std::byte> bytes) noexcept {
    std::uint64_t sum = bytes.size() + 1;
    const auto add = [&](std::size_t offset, std::size_t count) {
        std::uint64_t word = 0;
        std::memcpy(&word, bytes.data() + offset, count);
        sum = std::rotl((sum ^ word) * 0x9e3779b97f4a7c15U, 29);
    };
    const std::size_t whole = bytes.size() / 8 * 8;
    for (std::size_t offset = 0; offset < whole; offset += 8) add(offset, 8);
    if (whole != bytes.size()) add(whole, bytes.size() - whole);
    return static_cast<std::uint32_t>(sum ^ (sum >> 32));
}

} // namespace gort::trace_format
