// The sleep and wake protocol loses no wake-up.
//
// There are as many lasting jobs as processors, and each keeps its processor until all have begun.
// If one is left waiting while a processor is idle, every thread ends up blocked, which Relacy
// reports as a deadlock. Brief jobs come first, so that the lasting ones find workers at every
// stage of going idle. Jobs are published with relaxed stores: all ordering has to come from the
// set.
#include "sched/idle_set.hpp"

#include "check.hpp"

namespace gort::test {
namespace {

using detail::atomic;
using detail::nanos;
using detail::never;
using detail::relaxed;

class semaphore {
public:
    semaphore() { count_.init(false, 0, 1000, $); }
    ~semaphore() { count_.deinit($); }
    void post() {
        unsigned before = 0;
        count_.post(1, before, $);
    }
    void wait() { count_.wait(false, false, $); }

private:
    struct tag;
    rl::semaphore<tag> count_;
};

struct processor {
    processor* next_idle = nullptr;
    rl::var<int> uses = 0; // a plain variable: Relacy reports two holders at once
};

struct worker : detail::sleeper {
    semaphore signal;
    atomic<bool> in_source{false};
};

/// Jobs that one thread publishes and any may take.
class job_source {
public:
    void publish() { published_.store(published_.load(relaxed) + 1, relaxed); }
    [[nodiscard]] bool has_job() const { return taken_.load(relaxed) < published_.load(relaxed); }
    bool take() {
        for (int seen = taken_.load(relaxed); seen < published_.load(relaxed);) {
            if (taken_.compare_exchange_strong(seen, seen + 1, relaxed, relaxed)) return true;
        }
        return false;
    }

private:
    atomic<int> published_{0};
    atomic<int> taken_{0};
};

/// Thread 0 is a plain thread that brings work. The others become workers when they are requested;
/// there is one more than there are processors.
template <unsigned Processors>
class runtime : public rl::test_suite<runtime<Processors>, int{Processors} + 2> {
public:
    void before() {
        for (processor& one : processors_) idle_.give_up(one, false);
    }

    void thread(unsigned index) {
        if (index == 0) {
            bring_work();
            return;
        }
        thread_requests_.wait();
        while (processor* held = idle_.wait_for_work(workers_.at(index - 1))) work_on(*held);
    }

    // What the idle set asks of its host.

    bool has_shareable_work() { return brief_.has_job() || lasting_.has_job(); }
    nanos earliest_timer() { return timer_.load(relaxed); }
    nanos now() { return now_.load(relaxed); }
    bool has_event_source() { return has_source_.load(relaxed); }
    bool block(detail::sleeper& self, nanos deadline, bool watching) {
        auto& sleeping = static_cast<worker&>(self);
        if (deadline == soon) {
            now_.store(soon, relaxed);
            return false;
        }
        if (!watching || !has_event_source()) {
            sleeping.signal.wait();
            return false;
        }
        // As the kernel does, an event either is seen here or wakes this thread.
        sleeping.in_source.store(true, relaxed);
        detail::full_fence();
        if (!events_.has_job()) sleeping.signal.wait();
        sleeping.in_source.store(false, relaxed);
        return events_.has_job();
    }
    void unblock(detail::sleeper& other, bool /*watching*/) {
        static_cast<worker&>(other).signal.post();
    }
    void request_thread() { thread_requests_.post(); }
    nanos retirement_time() { return never; }
    bool try_retire() { return false; }

private:
    static constexpr nanos soon = 1;
    static constexpr nanos distant = 2; // does not come

    void bring_work() {
        if (rl::rand(2) == 0) timer_.store(distant, relaxed);
        for (unsigned count = rl::rand(3); count-- > 0;) {
            brief_.publish();
            idle_.notify();
            if (rl::rand(2) == 0) brief_done_.wait();
        }
        const unsigned by_timer = rl::rand(2 * Processors); // half of the time, none
        const unsigned by_event = rl::rand(2 * Processors);
        for (unsigned job = 0; job < Processors; ++job) {
            if (job == by_event) {
                bring_event();
                continue;
            }
            if (job == by_timer) {
                timer_.store(soon, relaxed);
                idle_.watch(soon);
                continue;
            }
            processor* borrowed = rl::rand(4) == 0 ? idle_.take_idle() : nullptr;
            lasting_.publish();
            idle_.notify();
            if (borrowed != nullptr) idle_.release(*borrowed);
        }
        // As the monitor does, since a watcher that is summoned to work appoints no successor.
        for (; earliest_timer() == soon; rl::yield(1, $)) {
            if (!idle_.has_watcher()) idle_.watch(soon);
        }
        for (; events_.has_job(); rl::yield(1, $)) {
            if (!idle_.has_watcher()) idle_.watch(never);
        }

        for (unsigned i = 0; i < Processors; ++i) begun_.wait();
        idle_.set_stopping(true);
        for (std::size_t i = 0; i < workers_.size(); ++i) {
            may_end_.post();
            thread_requests_.post();
        }
    }

    /// No one is notified of it, and it is not shareable work.
    void bring_event() {
        has_source_.store(true, relaxed);
        idle_.rouse_watcher();
        events_.publish();
        detail::full_fence();
        for (worker& one : workers_) {
            if (one.in_source.load(relaxed)) one.signal.post();
        }
    }

    bool take_due_timer() {
        nanos due = earliest_timer();
        return due <= now() && timer_.compare_exchange_strong(due, never, relaxed, relaxed);
    }

    void work_on(processor& held) {
        for (bool searching = true;;) {
            held.uses($) += 1;
            const bool brief = brief_.take();
            if (brief || lasting_.take() || take_due_timer() || (searching && events_.take())) {
                if (std::exchange(searching, false)) idle_.finish_search();
                (brief ? brief_done_ : begun_).post();
                if (!brief) may_end_.wait();
            } else if (!searching && idle_.try_start_search(Processors)) {
                searching = true;
            } else {
                idle_.give_up(held, searching);
                return;
            }
        }
    }

    detail::idle_set<runtime, processor> idle_{*this};
    std::array<processor, Processors> processors_;
    std::array<worker, Processors + 1> workers_;
    job_source brief_;
    job_source lasting_;
    job_source events_;
    atomic<bool> has_source_{false};
    atomic<nanos> timer_{never};
    atomic<nanos> now_{0};
    semaphore thread_requests_;
    semaphore brief_done_;
    semaphore begun_;
    semaphore may_end_;
};

} // namespace
} // namespace gort::test

int main() {
    using namespace gort::test;
    const bool sound =
        holds<runtime<1>>(30'000) && holds<runtime<2>>(60'000) && holds<runtime<3>>(30'000);
    return sound ? 0 : 1;
}
