// GORT_SCHED_SUMMARY: a line about the scheduler on standard error, at intervals.
//
// It has a thread of its own, so that it goes on when every processor is stuck. That thread takes
// no lock and wakes no one.
#include "base/environment.hpp"
#include "base/threads.hpp"
#include "metrics/counters.hpp"
#include "sched/debug_seam.hpp"
#include "sched/scheduler.hpp"

#include <poll.h>
#include <sys/syscall.h>

#include <cinttypes>
#include <climits>
#include <cstdio>

namespace gort::detail {
namespace {

class summary_printer {
public:
    void start(const scheduler& subject, nanos interval) {
        subject_ = &subject;
        interval_ = interval;
        if (const int error = start_thread<&summary_printer::run>(thread_, "gort-summary", *this)) {
            throw_no_thread(error);
        }
        started_ = true;
    }

    void stop() noexcept {
        if (!std::exchange(started_, false)) return;
        stop_.signal();
        pthread_join(thread_, nullptr);
    }

private:
    void run() noexcept {
        const bystander_thread mark;
        const sanitizers::unchecked_scope unchecked;
        const nanos began = real_now();
        for (nanos due = began + interval_; !stop_.wait_until(due);) {
            const nanos elapsed = real_now() - began;
            print(elapsed);
            due = began + (((elapsed / interval_) + 1) * interval_);
        }
    }

    void print(nanos elapsed) const noexcept {
        metrics_snapshot now;
        read_counters(*subject_, now);
        std::array<char, PIPE_BUF> line; // so much is written whole
        int length = std::snprintf(
            line.data(), line.size(),
            "gort: %" PRId64 ".%03" PRId64
            "s procs=%d idle=%d threads=%d suspended=%u started=%" PRIu64 " steals=%" PRIu64
            " preemptions=%" PRIu64 " handovers=%" PRIu64 " global=%zu queues=[",
            elapsed / second, elapsed % second / millisecond, now.procs, now.idle_procs,
            now.threads, subject_->suspended.size(), now.goroutines_started, now.steals,
            now.preemptions, now.handovers, now.global_queue_length);
        constexpr int longest_entry = 16;
        for (const processor* one : subject_->processors()) {
            if (subject_->is_surplus(*one) || length + longest_entry > std::ssize(line)) continue;
            length += std::snprintf(line.data() + length, longest_entry, "%s%zu",
                                    one->index == 1 ? "" : " ", one->queue_length());
        }
        length += std::snprintf(line.data() + length, 3, "]\n");

        // A reader that has stopped reading loses lines, and does not hold up a shutdown.
        pollfd output{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
        if (poll(&output, 1, 0) == 1) system_call(SYS_write, STDERR_FILENO, line.data(), length);
    }

    const scheduler* subject_ = nullptr;
    nanos interval_ = 0;
    pthread_t thread_{};
    bool started_ = false;
    event stop_;
};

constinit summary_printer printer;

} // namespace

void start_summary(const scheduler& subject) {
    if (const auto interval = interval_from_environment("GORT_SCHED_SUMMARY")) {
        printer.start(subject, *interval);
    }
}

void stop_summary() noexcept {
    printer.stop();
}

} // namespace gort::detail
