// The janitor thread does what may block for long, so that the monitor never has to: it makes
// threads, and returns memory after a burst.
#pragma once

#include "base/event.hpp"
#include "base/nanos.hpp"
#include "base/published.hpp"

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

    /// Makes the janitor, the monitor and the first worker. Throws std::system_error if it cannot.
    void start();

    void request_thread() noexcept;
    [[nodiscard]] bool has_spare_threads() const noexcept;
    /// True if the calling worker is not needed, and must end.
    bool try_retire() noexcept;

    /// Memory may have been used, so trimming goes on for a while.
    void note_activity() noexcept;

private:
    void run() noexcept;
    void serve_thread_requests() noexcept;
    int start_worker() noexcept;
    void trim() noexcept;

    scheduler& owner_;
    event bell_;
    std::atomic<bool> thread_wanted_{false};
    std::atomic<std::uint32_t> threads_{0};
    std::atomic<int> trims_left_{0};

    // The janitor's own, once it runs.
    pthread_t thread_{};
    bool started_ = false;
    worker* workers_ = nullptr;
    sigset_t worker_mask_{};
    bool shortage_reported_ = false;
};

} // namespace gort::detail
