#include "trace/chunks.hpp"

#include "base/pages.hpp"

#include <mutex>
#include <new>
#include <utility>

namespace gort::detail::trace {
namespace {

constexpr std::uint32_t most_unwritten = (64U << 20) / chunk_size;
constexpr std::uint32_t chunks_per_pass = 8;
constexpr std::uint32_t most_spares = 64;

} // namespace

constinit chunk_pool chunks;

bool chunk_pool::is_backed_up() const noexcept {
    return unwritten_.load(relaxed) >= most_unwritten;
}

// The old chunk is sealed before the new one is listed, so the writer never passes over its end.
chunk& chunk_pool::replace(chunk* full, std::uint32_t in_epoch, bool shared) noexcept {
    const std::uint32_t continued = full != nullptr ? full->stream : shared_stream;
    if (full != nullptr) seal(*full);

    std::unique_lock hold(lock_);
    void* memory = spares_;
    if (memory != nullptr) {
        spares_ = spares_->next;
        --spare_count_;
    } else {
        hold.unlock();
        memory = map_pages(chunk_size, "the trace");
        hold.lock();
    }
    auto* fresh = new (memory) chunk;
    fresh->stream = full != nullptr || shared ? continued : ++streams_;
    fresh->epoch = in_epoch;
    fresh->next = std::exchange(newest_opened_, fresh);
    return *fresh;
}

void chunk_pool::seal(chunk& open) noexcept {
    const std::uint32_t waiting = unwritten_.fetch_add(1, relaxed) + 1;
    open.sealed.store(true, release_order);
    if (waiting % chunks_per_pass == 0) bell.signal();
}

chunk* chunk_pool::take_opened() noexcept {
    lock_.lock();
    chunk* newest = std::exchange(newest_opened_, nullptr);
    lock_.unlock();
    chunk* oldest = nullptr;
    while (newest != nullptr) {
        chunk* const earlier = std::exchange(newest->next, oldest);
        oldest = std::exchange(newest, earlier);
    }
    return oldest;
}

void chunk_pool::recycle(chunk& spent) noexcept {
    {
        const std::lock_guard hold(lock_);
        if (spare_count_ < most_spares) {
            ++spare_count_;
            spent.next = std::exchange(spares_, &spent);
            return;
        }
    }
    unmap_pages(&spent, chunk_size);
}

void chunk_pool::release_spares() noexcept {
    lock_.lock();
    chunk* spare = std::exchange(spares_, nullptr);
    spare_count_ = 0;
    lock_.unlock();
    while (spare != nullptr) unmap_pages(std::exchange(spare, spare->next), chunk_size);
}

} // namespace gort::detail::trace
