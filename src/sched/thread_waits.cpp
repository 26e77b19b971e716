#include "sched/thread_waits.hpp"

#include "sched/debug_seam.hpp"

#include <pthread.h>

#include <mutex>
#include <utility>

namespace gort::detail {
namespace {

constinit short_lock listing; // never held by a goroutine that can be suspended
constinit thread_wait* newest = nullptr;
constinit std::atomic<bool> follows_forks{false};

void forget_other_threads() {
    newest = nullptr;
    listing.unlock();
}

void list(thread_wait& own) noexcept {
    if (!follows_forks.exchange(true, relaxed)) {
        pthread_atfork(nullptr, nullptr, &forget_other_threads);
    }
    const std::lock_guard hold(listing);
    own.next = std::exchange(newest, &own);
    own.place = &newest;
    if (own.next != nullptr) own.next->place = &own.next;
}

void unlist(const thread_wait& own) noexcept {
    const std::lock_guard hold(listing);
    *own.place = own.next;
    if (own.next != nullptr) own.next->place = own.place;
}

} // namespace

bool wait_listed(event& alarm, thread_wait& own) noexcept {
    const sanitizers::unchecked_scope unchecked;
    own.thread = gettid();
    trace_caller(own.trace);
    list(own);
    bool woken = true;
    if (own.is_helpless() && own.thread == getpid()) {
        deadlock_check check;
        do {
            check.run();
        } while (!alarm.wait_until(real_now() + deadlock_check::interval));
    } else {
        woken = alarm.wait_until(own.deadline);
    }
    unlist(own);
    return woken;
}

void for_each_thread_wait(const std::function<void(const thread_wait&)>& visit) noexcept {
    const std::lock_guard hold(listing);
    for (const thread_wait* one = newest; one != nullptr; one = one->next) visit(*one);
}

} // namespace gort::detail
