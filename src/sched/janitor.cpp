#include "sched/janitor.hpp"

#include "base/environment.hpp"
#include "base/pages.hpp"
#include "base/report.hpp"
#include "base/threads.hpp"
#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"
#include "sched/worker_loop.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace gort::detail {
namespace {

constexpr nanos trim_interval = 1500 * millisecond;
/// One flushes the caches, one finds slabs unused, and one returns them.
constexpr int trims_after_activity = 3;
constexpr nanos thread_retry_interval = 100 * millisecond;

void* worker_body(void* argument) {
    const service_thread mark;
    auto& self = *static_cast<worker*>(argument);
    mark_own_thread(); // for the destructors of its thread-locals
    run_worker(self);
    // The race detector calls it a leak if the process ends before the janitor has joined a thread.
    if (sanitizers::detects_races() && !self.owner.idle.is_stopping() &&
        !self.claimed.exchange(true)) {
        pthread_detach(pthread_self());
    }
    self.finished.store(true, std::memory_order_release);
    return nullptr;
}

} // namespace

janitor::~janitor() {
    for (worker* one = workers_; one != nullptr;) {
        unmap_pages(std::exchange(one, one->next_worker), sizeof(worker));
    }
}

void janitor::start() {
    pthread_sigmask(SIG_SETMASK, nullptr, &worker_mask_);
    sigdelset(&worker_mask_, SIGSEGV);
    sigdelset(&worker_mask_, preemption_signal);
    int error = start_worker();
    if (error == 0) error = owner_.watchman.start();
    if (error == 0) error = start_thread<&janitor::run>(thread_, "gort-janitor", *this);
    if (error != 0) throw_no_thread(error);
    started_ = true;
}

void janitor::stop() noexcept {
    stopping_ = true;
    bell_.signal();
    if (std::exchange(started_, false)) pthread_join(thread_, nullptr);
    stopping_ = false;
    thread_id_ = 0;
    for (worker* one = workers_; one != nullptr; one = one->next_worker) {
        if (!std::exchange(one->joinable, false)) continue;
        if (!one->claimed.exchange(true)) pthread_join(one->thread, nullptr);
        for (backoff waiting; !one->finished;) waiting.pause();
    }
    threads_ = 0;
    owner_.watchman.stop();
}

void janitor::count_idle_pin(int change) noexcept {
    const int idle = idle_pins_ += change;
    if (change > 0 && std::cmp_greater_equal(idle, thread_limit_.load())) request_thread();
}

void janitor::read_thread_limit() {
    constexpr std::uint32_t most = std::numeric_limits<int>::max();
    if (const auto limit = number_from_environment("GORT_MAX_THREADS", 1, most)) {
        thread_limit_ = static_cast<std::uint32_t>(*limit);
    }
}

std::uint32_t janitor::set_thread_limit(std::uint32_t limit) noexcept {
    const std::uint32_t earlier = thread_limit_.exchange(limit);
    request_thread();
    return earlier;
}

void janitor::note_lost_thread() noexcept {
    threads_.fetch_sub(1, relaxed);
    request_thread(); // work may be waiting at the limit
}

void janitor::request_thread() noexcept {
    thread_wanted_ = true;
    bell_.signal();
}

void janitor::request_spare() noexcept {
    if (owner_.idle.has_sleeper()) return;
    spare_wanted_ = true;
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
    const service_thread mark;
    const sanitizers::unchecked_scope unchecked;
    thread_id_ = gettid();
    nanos trim_at = never;
    while (!stopping_) {
        serve_thread_requests();
        if (spare_wanted_.exchange(false)) start_spare();
        if (real_now() >= trim_at) {
            trims_left_.fetch_sub(1, relaxed);
            join_finished();
            owner_.trim([this] { serve_thread_requests(); });
            owner_.follow_default_procs();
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
    if (const std::uint32_t limit = thread_limit_;
        threads_ >= limit && std::cmp_less(idle_pins_.load(), threads_.load())) {
        if (std::exchange(limit_reported_, true)) return;
        report("the limit of %u threads is reached, so new work waits until a goroutine stops "
               "blocking or computing. To raise it, set GORT_MAX_THREADS or call "
               "gort::set_max_threads",
               limit);
    } else if (const int error = start_worker(); error != 0) {
        if (!std::exchange(shortage_reported_, true)) report_no_thread(error);
        thread_wanted_ = true;
    }
}

// If it fails, the request that follows will say so.
void janitor::start_spare() noexcept {
    if (threads_ < thread_limit_ && !owner_.idle.has_sleeper()) start_worker();
}

int janitor::start_worker() noexcept {
    worker* record = workers_;
    while (record != nullptr && record->joinable) record = record->next_worker;
    if (record == nullptr) {
        record = new (map_pages(sizeof(worker), "a worker")) worker(owner_);
        record->next_worker = workers_;
        workers_ = record;
    }
    record->finished.store(false, relaxed);
    record->claimed.store(false, relaxed);
    threads_.fetch_add(1, relaxed);
    const int error =
        start_thread(record->thread, "gort-worker", &worker_mask_, worker_body, record);
    record->joinable = error == 0;
    if (error != 0) threads_.fetch_sub(1, relaxed);
    return error;
}

void janitor::join_finished() noexcept {
    for (worker* one = workers_; one != nullptr; one = one->next_worker) {
        if (one->joinable && one->finished &&
            (one->claimed || pthread_tryjoin_np(one->thread, nullptr) == 0)) {
            one->joinable = false;
        }
    }
}

} // namespace gort::detail
