#include "trace/file.hpp"

#include "base/system.hpp"
#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"
#include "trace/census.hpp"
#include "trace/sites.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace gort::detail::trace {
namespace {

using trace_format::block;
using trace_format::block_header;

constexpr std::size_t bytes_per_write = std::size_t{256} << 10;
/// Readings that are closer would give a rate that is mostly noise.
constexpr nanos least_clock_gap = 100 * microsecond;

std::uint64_t unsigned_of(std::int64_t number) noexcept {
    return static_cast<std::uint64_t>(number);
}

} // namespace

destination::destination(const std::string& path)
    : descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)),
      name_("'" + path + "'") {
    if (descriptor_ < 0) fail(errno);
    struct stat status{};
    locks_ = fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
    if (!locks_) return; // a pipe or a device has nothing to lose, and may be shared

    // Only the lock's holder empties the file.
    int error = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK ? EBUSY : 0;
    if (error == 0 && ftruncate(descriptor_, 0) != 0) error = errno;
    if (error == 0) return;
    close(descriptor_);
    fail(error);
}

destination::destination(int descriptor)
    : descriptor_(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)),
      name_("descriptor " + std::to_string(descriptor)) {
    if (descriptor_ < 0) fail(errno);
}

destination::destination(destination&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)),
      locks_(other.locks_) {}

destination::~destination() {
    if (descriptor_ < 0) return;
    if (locks_) flock(descriptor_, LOCK_UN); // the child of a fork would keep it locked
    close(descriptor_);
}

// The writer thread blocks all signals, so a closed pipe is only an error.
int destination::write(std::span<const std::byte> bytes) const noexcept {
    return write_all(descriptor_, bytes);
}

void destination::fail(int error) const {
    throw std::system_error(error, std::system_category(),
                            "gort: cannot write a trace to " + name_);
}

template <class... Fields>
void file::add_block(block kind, std::span<const std::byte> tail, Fields... fields) {
    std::array<std::byte, longest_event> room;
    encoder head{room.data()};
    head.put_all(fields...);

    const std::size_t start = pending_.size();
    pending_.resize(start + sizeof(block_header));
    pending_.insert(pending_.end(), room.data(), head.cursor);
    pending_.insert(pending_.end(), tail.begin(), tail.end());
    const auto payload = std::span(pending_).subspan(start + sizeof(block_header));
    block_header header{kind, static_cast<std::uint32_t>(payload.size()),
                        trace_format::checksum(payload), 0};
    header.header_check = trace_format::checksum(
        std::as_bytes(std::span(&header, 1)).first(offsetof(block_header, header_check)));
    std::memcpy(&pending_[start], &header, sizeof header);
}

file::file(destination target, ticks::moment origin, std::uint64_t begin)
    : target_(std::move(target)), last_clock_(origin.time) {
    for (const auto part : {std::as_bytes(std::span<const unsigned char>(trace_format::magic)),
                            std::as_bytes(std::span(&trace_format::version, 1))}) {
        pending_.insert(pending_.end(), part.begin(), part.end());
    }
    const scheduler* owner = real_scheduler_if_made();
    add_block(block::process, {}, unsigned_of(getpid()), owner != nullptr ? owner->procs() : 0U,
              unsigned_of(read_clock(CLOCK_REALTIME) - (real_now() - origin.time)),
              shortened(program_invocation_short_name, longest_trace_text));
    add_block(block::clock, {}, origin.ticks, unsigned_of(origin.time));
    while (real_now() - origin.time < least_clock_gap) nap(least_clock_gap);
    add_clock();
    add_block(block::begin, {}, begin);
}

void file::add_clock() {
    const ticks::moment now = ticks::on_both_clocks();
    if (now.time - last_clock_ < least_clock_gap) return;
    last_clock_ = now.time;
    add_block(block::clock, {}, now.ticks, unsigned_of(now.time));
}

void file::add_census() {
    take_census([this](std::span<const std::byte> events) { add_stream(census_stream, events); });
}

void file::add_new_sites() {
    for (const auto all = sites::records(); site_bytes_ < all.size();) {
        std::uint16_t size = 0;
        std::memcpy(&size, &all[site_bytes_], sizeof size);
        add_block(block::sites, all.subspan(site_bytes_ + sizeof size, size));
        site_bytes_ += sizeof size + size;
    }
}

void file::add_stream(std::uint32_t stream, std::span<const std::byte> events) {
    add_new_sites();
    add_block(block::events, events, stream);
}

void file::add_events(const chunk& source, std::uint32_t from, std::uint32_t to) {
    if (to > from) add_stream(source.stream, std::span(source.bytes).subspan(from, to - from));
    if (pending_.size() >= bytes_per_write) flush();
}

void file::add_loss(const chunk& source) {
    const std::uint64_t count = source.lost;
    if (count == 0) return;
    totals_.lost_events += count;
    const std::uint64_t first = source.first_lost_tick;
    add_block(block::lost, {}, source.stream, count, first,
              std::max(first, std::uint64_t{source.last_tick}));
}

void file::flush() noexcept {
    if (error_ == 0) error_ = target_.write(pending_);
    totals_.bytes += pending_.size();
    pending_.clear();
    if (pending_.capacity() > 4 * bytes_per_write) pending_.shrink_to_fit(); // after a large census
}

trace_totals file::finish(std::uint64_t end) {
    add_clock();
    add_block(block::end, {}, end);
    flush();
    if (error_ != 0) target_.fail(error_);
    return totals_;
}

} // namespace gort::detail::trace
