#include "net/poller.hpp"

#include "base/pages.hpp"
#include "base/report.hpp"
#include "sched/border.hpp"
#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

#include <algorithm>
#include <mutex>
#include <span>

namespace gort::detail {
namespace {

/// It stands on the stack of whichever goroutine keeps house.
constexpr std::size_t batch_size = doubts::list_size;

constexpr std::uint32_t trouble = EPOLLHUP | EPOLLERR;
constexpr std::uint32_t irregularities = trouble | EPOLLRDHUP | EPOLLPRI;

constexpr std::uint32_t level_of(io_side side) noexcept {
    return side == io_side::read ? EPOLLIN : EPOLLOUT;
}

constexpr std::uint32_t edges_of(io_side side) noexcept {
    return side == io_side::read ? EPOLLIN | EPOLLRDHUP | EPOLLPRI : EPOLLOUT;
}

std::uint64_t event_key(int number, const poll_slot& slot) noexcept {
    return (std::uint64_t{slot.generation} << 32) | static_cast<std::uint32_t>(number);
}

constinit poller the_poller;

} // namespace

poller& real_poller() noexcept {
    return the_poller;
}

int poller::start() {
    if (current_scheduler().driven_by() != nullptr)
        refuse_in_simulation("a real socket or descriptor");
    if (is_open()) return 0;
    const runtime_call call(mobility::stays);
    return reopen();
}

// Only a plain thread can find the scheduler stopped, or stopping.
int poller::reopen() noexcept {
    if (is_open()) return 0;
    scheduler& owner = current_scheduler(); // waits for the end of a shutdown
    if (const int error = open(owner); error != 0) return error;
    owner.idle.rouse_watcher();
    owner.revive();
    return 0;
}

int poller::open(scheduler& owner) noexcept {
    const std::lock_guard hold(lock_);
    if (is_open()) return 0;
    if (chunks_ == nullptr) {
        chunks_ = static_cast<std::atomic<poll_slot*>*>(
            map_pages(chunk_count * sizeof *chunks_, "the poller"));
    }
    const long epoll = system_call(SYS_epoll_create1, EPOLL_CLOEXEC);
    if (epoll < 0) return static_cast<int>(-epoll);
    const long bell = system_call(SYS_eventfd2, 0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0) {
        system_call(SYS_close, epoll);
        return static_cast<int>(-bell);
    }
    epoll_ = static_cast<int>(epoll);
    bell_ = static_cast<int>(bell);
    is_open_.store(true, release_order);
    owner.events.serve(*this);
    return 0;
}

// Sockets that stay open are registered afresh by their next wait.
void poller::stop() noexcept {
    runtime_call call(mobility::stays);
    std::unique_lock hold(lock_);
    is_open_.store(false, relaxed);
    const int epoll = epoll_;
    const int bell = bell_;
    const std::size_t chunks = chunks_used_;
    hold.unlock();

    for (std::size_t index = 0; index < chunks; ++index) {
        poll_slot* const chunk = chunks_[index].load(acquire);
        for (poll_slot& slot : std::span(chunk, chunk != nullptr ? chunk_size : 0)) {
            wake_list woken;
            slot.lock.lock();
            slot.interest = 0;
            slot.claim_waiters(woken);
            slot.lock.unlock();
            woken.wake_all(call, {wake_reason::network});
        }
    }
    system_call(SYS_close, epoll);
    system_call(SYS_close, bell);
}

poll_slot& poller::slot_of(int number) noexcept {
    const auto index = static_cast<std::size_t>(number);
    // Acquire pairs with the release in add_chunk().
    poll_slot* chunk = chunks_[index / chunk_size].load(acquire);
    if (chunk == nullptr) [[unlikely]]
        chunk = add_chunk(index / chunk_size);
    return chunk[index % chunk_size];
}

poll_slot* poller::add_chunk(std::size_t index) noexcept {
    const std::lock_guard hold(lock_);
    if (chunks_[index].load(relaxed) == nullptr) {
        void* zeroed = map_pages(chunk_size * sizeof(poll_slot), "the poller");
        chunks_[index].store(static_cast<poll_slot*>(zeroed), release_order);
        chunks_used_ = std::max(chunks_used_, index + 1);
    }
    return chunks_[index].load(relaxed);
}

void poller::own(poll_slot& slot) noexcept {
    slot.owned = true;
    slot.irregular = slot.replies_lag = false;
    count_user(1);
}

void poller::disown(poll_slot& slot, wake_list& woken) noexcept {
    slot.owned = false;
    slot.interest = 0;
    ++slot.generation;
    slot.claim_waiters(woken);
    count_user(-1);
}

bool poller::is_watched(const poll_slot& slot, io_side side) noexcept {
    return (slot.interest & level_of(side)) != 0;
}

bool poller::try_doubt(const processor& held, int number, const poll_slot& slot) noexcept {
    return doubts_.try_add(held.index, event_key(number, slot));
}

// Adding or modifying a registration reports what is ready at that moment, edge-triggered or not.
int poller::watch(int number, poll_slot& slot, io_side side) noexcept {
    if (slot.owned) {
        const std::uint32_t interest = slot.interest | edges_of(side);
        const int error = control(number, slot, interest | EPOLLET, slot.interest != 0);
        if (error == 0) slot.interest = interest;
        return error;
    }
    std::uint32_t events = level_of(side) | EPOLLONESHOT;
    for (const io_side other : both_sides) {
        if (has_waiters(slot.waiters[other])) events |= level_of(other);
    }
    return control(number, slot, events, true);
}

// `known` is only a guess: the kernel's key is the number together with the open file.
int poller::control(int number, const poll_slot& slot, std::uint32_t events, bool known) noexcept {
    if (!is_open()) return stopped; // if it is open, stop() has yet to pass this slot's lock
    epoll_event wanted{events, {.u64 = event_key(number, slot)}};
    const auto attempt = [&](bool modify) {
        return -system_call(SYS_epoll_ctl, epoll_, modify ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, number,
                            &wanted);
    };
    long error = attempt(known);
    if (error == (known ? ENOENT : EEXIST)) error = attempt(!known);
    if (error == ENOSPC && !reported_limit_.exchange(true, relaxed)) {
        report("cannot wait on another descriptor: fs.epoll.max_user_watches is reached");
    }
    return static_cast<int>(error);
}

bool poller::poll(runtime_call& call) noexcept {
    std::array<epoll_event, batch_size> batch;
    for (std::size_t list = 0; list < doubts::list_count; ++list) {
        if (doubts_.any_in(list)) deliver(call, doubts_.settle(list, batch), true);
    }
    const long count =
        inline_system_call(SYS_epoll_pwait, epoll_, batch.data(), batch.size(), 0, nullptr, 0);
    if (count == -EBADF || count == -EINVAL) fatal("the program closed the poller's descriptor");
    if (count < 0 && count != -EINTR) fatal_refusal("epoll_pwait", static_cast<int>(-count));

    deliver(call, std::span(batch).first(static_cast<std::size_t>(std::max(count, 0L))), false);
    return count == std::ssize(batch);
}

void poller::deliver(runtime_call& call, std::span<const epoll_event> arrived,
                     bool doubted) noexcept {
    const auto slot_for = [this](const epoll_event& event) -> poll_slot& {
        return slot_of(static_cast<int>(event.data.u64 & 0xffff'ffff));
    };

    // Each lock below would wait out the misses before it, one after another.
    for (const epoll_event& event : arrived) {
        if (const wait_link* reader = slot_for(event).waiters.read.oldest.load(relaxed))
            prefetch_around(reader);
    }
    wake_list woken;
    for (const epoll_event& event : arrived) {
        const std::uint32_t events = event.events;
        poll_slot& slot = slot_for(event);
        const std::lock_guard hold(slot.lock);
        if (event.data.u64 >> 32 != slot.generation) continue;
        slot.irregular |= (events & irregularities) != 0;
        if (doubted) slot.replies_lag = false;
        for (const io_side side : both_sides) {
            // A one-shot event disarms both sides, so both must look again.
            if (slot.owned && (events & (edges_of(side) | trouble)) == 0) continue;
            slot.ready[side] = true;
            woken.claim_from(slot.waiters[side], wait_outcome::retry);
        }
    }
    woken.wake_all(call, {wake_reason::network});
}

bool poller::sleep_until(nanos deadline) noexcept {
    if (!doubts_.try_begin_sleep()) return true;
    const bool has_events = await_events(deadline);
    doubts_.end_sleep();
    return has_events;
}

// ppoll takes nanoseconds on every kernel, and leaves the events to a thread that has a processor.
bool poller::await_events(nanos deadline) noexcept {
    // The kernel may oversleep by 0.1% of the length, or 0.5% in a niced process.
    const nanos left = std::max(deadline - real_now(), nanos{0});
    timespec length = to_timespec(left > 10 * millisecond ? left - (left / 128) : left);
    std::array<pollfd, 2> watched{{{epoll_, POLLIN, 0}, {bell_, POLLIN, 0}}};
    const long count = system_call(SYS_ppoll, watched.data(), watched.size(),
                                   deadline == never ? nullptr : &length, nullptr, 0);
    if (count < 0 && count != -EINTR) { // a sandbox may set the limit on descriptors below two
        length = to_timespec(std::min(left, millisecond));
        system_call(SYS_nanosleep, &length, nullptr);
        return true;
    }
    if (((watched[0].revents | watched[1].revents) & POLLNVAL) != 0) {
        fatal("the program closed the poller's descriptor");
    }
    if (std::uint64_t rings = 0; watched[1].revents != 0) {
        system_call(SYS_read, bell_, &rings, sizeof rings);
    }
    return watched[0].revents != 0;
}

void poller::interrupt() noexcept {
    const std::uint64_t one = 1;
    const std::lock_guard hold(lock_); // a plain thread may be here during a shutdown
    if (is_open()) system_call(SYS_write, bell_, &one, sizeof one);
}

} // namespace gort::detail
