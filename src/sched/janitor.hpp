// The janitor thread does what may block for long, so that the monitor never has to: it makes
// threads, returns memory after a burst, and follows the default number of processors.
#pragma once

#include "base/event.hpp"
#include "base/nanos.hpp"
#include "base/published.hpp"

#include <gort/procs.hpp>

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdint>

namespace gort::detail {

class scheduler;
struct worker;

class janitor {
public:
    explicit janitor(scheduler& owner) : owner_(owner) {}

    janitor(const janitor&) = delete;
    janitor& operator=(const janitor&) = delete;
    ~janitor();

    /// Makes the janitor, the monitor and the first worker. Throws std::system_error if it cannot.
    void start();

    /// Joins all of gort's threads, also after a start() that threw. The idle set is stopping.
    void stop() noexcept;

    /// Takes GORT_MAX_THREADS, if it is set. Throws std::invalid_argument if it is malformed.
    void read_thread_limit();
    /// Returns the earlier limit.
    std::uint32_t set_thread_limit(std::uint32_t limit) noexcept;
    /// Workers inherit its affinity.
    [[nodiscard]] int thread_id() const noexcept { return thread_id_; }

    [[nodiscard]] std::uint32_t threads() const noexcept {
        return threads_.load(std::memory_order_relaxed);
    }
    /// The head of the list of workers' records, which only grows.
    [[nodiscard]] worker* newest_worker() const noexcept { return workers_; }

    void request_thread() noexcept;
    /// A goroutine has blocked, and more may. Making a thread takes longer than noticing that, so
    /// one is made ahead if none is idle.
    void request_spare() noexcept;
    /// A pinned goroutine's thread begins or ends waiting for it. The limit gives way if all do,
    /// since none would be left to wake them.
    void count_idle_pin(int change) noexcept;
    /// The calling worker is ending of its own accord.
    void note_lost_thread() noexcept;
    [[nodiscard]] bool has_spare_threads() const noexcept;
    /// True if the calling worker is not needed, and must end.
    bool try_retire() noexcept;

    /// Memory may have been used, so trimming goes on for a while.
    void note_activity() noexcept;

private:
    void run() noexcept;
    void serve_thread_requests() noexcept;
    void start_spare() noexcept;
    int start_worker() noexcept;
    void join_finished() noexcept;

    scheduler& owner_;
    event bell_;
    std::atomic<bool> thread_wanted_{false};
    std::atomic<bool> spare_wanted_{false};
    std::atomic<std::uint32_t> threads_{0};
    std::atomic<std::uint32_t> thread_limit_{default_max_threads};
    std::atomic<int> idle_pins_{0};
    std::atomic<int> trims_left_{0};
    std::atomic<bool> stopping_{false};
    published<int> thread_id_;
    std::atomic<worker*> workers_{nullptr}; // only the janitor adds

    // The janitor's own, once it runs.
    pthread_t thread_{};
    bool started_ = false;
    sigset_t worker_mask_{};
    bool shortage_reported_ = false;
    bool limit_reported_ = false;
};

} // namespace gort::detail
