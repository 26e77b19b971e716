#include "sched/janitor.hpp"

#include "base/pages.hpp"
#include "base/threads.hpp"
#include "sched/scheduler.hpp"
#include "sched/worker_loop.hpp"

#include <algorithm>
#include <utility>

namespace gort::detail {
namespace {

constexpr nanos trim_interval = 1500 * millisecond;
/// One flushes the caches, one finds slabs unused, and one returns them.
constexpr int trims_after_activity = 3;
constexpr nanos thread_retry_interval = 100 * millisecond;

void* worker_body(void* argument) {
    auto& self = *static_cast<worker*>(argument);
    run_worker(self);
    self.finished.store(true, std::memory_order_release);
    return nullptr;
}

} // namespace

// After a failure, a later call makes the threads that are still missing.
void janitor::start() {
    pthread_sigmask(SIG_SETMASK, nullptr, &worker_mask_);
    sigdelset(&worker_mask_, SIGSEGV);
    int error = threads_ == 0 ? start_worker() : 0;
    if (error == 0) error = owner_.watchman.start();
    if (error == 0 && !started_) {
        const auto body = [](void* self) -> void* {
            static_cast<janitor*>(self)->run();
            return nullptr;
        };
        error = start_thread(thread_, "gort-janitor", nullptr, body, this);
    }
    if (error != 0) throw_no_thread(error);
    started_ = true;
}

void janitor::request_thread() noexcept {
    thread_wanted_ = true;
    bell_.signal();
}

bool janitor::has_spare_threads() const noexcept {
    return threads_.load(relaxed) > owner_.procs();
}

bool janitor::try_retire() noexcept {
    std::uint32_t threads = threads_.load(relaxed);
    while (threads > owner_.procs()) {
        if (threads_.compare_exchange_weak(threads, threads - 1, relaxed)) {
            note_activity(); // so that the thread is joined
            return true;
        }
    }
    return false;
}

void janitor::note_activity() noexcept {
    if (trims_left_.load(relaxed) == trims_after_activity) return;
    if (trims_left_.exchange(trims_after_activity, relaxed) == 0) bell_.signal();
}

void janitor::run() noexcept {
    sanitizers::begin_unchecked();
    nanos trim_at = never;
    for (;;) {
        serve_thread_requests();
        if (real_now() >= trim_at) {
            trims_left_.fetch_sub(1, relaxed);
            trim();
            trim_at = never;
        }
        if (trim_at == never && trims_left_.load(relaxed) != 0)
            trim_at = real_now() + trim_interval;
        bell_.wait_until(thread_wanted_ ? std::min(trim_at, real_now() + thread_retry_interval)
                                        : trim_at);
    }
}

void janitor::serve_thread_requests() noexcept {
    if (!thread_wanted_.exchange(false) || !owner_.idle.needs_thread()) return;
    if (const int error = start_worker(); error != 0) {
        if (!std::exchange(shortage_reported_, true)) report_no_thread(error);
        thread_wanted_ = true;
    }
}

int janitor::start_worker() noexcept {
    worker* record = workers_;
    while (record != nullptr && record->joinable) record = record->next_worker;
    if (record == nullptr) {
        record = new (map_pages(sizeof(worker), "a worker")) worker(owner_);
        record->next_worker = std::exchange(workers_, record);
    }
    record->finished.store(false, relaxed);
    threads_.fetch_add(1, relaxed);
    const int error =
        start_thread(record->thread, "gort-worker", &worker_mask_, worker_body, record);
    record->joinable = error == 0;
    if (error != 0) threads_.fetch_sub(1, relaxed);
    return error;
}

void janitor::trim() noexcept {
    for (worker* one = workers_; one != nullptr; one = one->next_worker) {
        if (one->joinable && one->finished && pthread_tryjoin_np(one->thread, nullptr) == 0) {
            one->joinable = false;
        }
    }
    for (processor* one : owner_.processors()) {
        one->flush_wanted = true;
        one->timers.trim();
    }
    owner_.idle.for_each_idle([&](processor& one) { owner_.flush_caches(one); });

    const std::function<void()> meanwhile = [this] { serve_thread_requests(); };
    owner_.records.trim(meanwhile);
    for (stack_pool& pool : owner_.stacks) pool.trim(meanwhile);
}

} // namespace gort::detail
