// The sleep and wake protocol: idle processors, sleeping workers, and who is searching for work.
//
// Invariant: if there is work to share and a processor is idle, some worker is searching or has
// been summoned to. It holds because each side writes, fences, then reads what the other wrote:
//   - whoever publishes work fences, then reads the counts of searchers and idle processors;
//   - whoever stops searching, or idles a processor, changes a count, fences, then looks for work.
// A summons counts as a searcher, so a burst of work wakes one worker, which wakes the next.
//
// A summoned worker fetches a processor itself. Handing it one would strand that processor while a
// thread is being created, which can take for ever if a goroutine that is not running holds
// malloc's lock.
//
// While a processor is idle, one sleeper is the watcher: it also wakes for the earliest timer, and
// for events from outside.
#pragma once

#include "base/atomics.hpp"
#include "base/nanos.hpp"

#include <cstdint>
#include <limits>
#include <mutex>
#include <utility>

namespace gort::detail {

/// A worker, as the idle set sees it. Guarded by the set's lock.
struct sleeper {
    sleeper* above = nullptr;
    sleeper* below = nullptr;
    bool enlisted = false;
};

/// Processor has a field `Processor* next_idle`. Host provides:
///   bool has_shareable_work();   nanos earliest_timer();   nanos now();
///   bool has_event_source();
///   bool block(sleeper&, nanos deadline, bool watching);   // may return early; true for events
///   void unblock(sleeper&, bool watching);                 // remembered if it comes first
///   void request_thread();                                 // which will call wait_for_work()
///   nanos retirement_time();   bool try_retire();          // for threads beyond the usual number
template <class Host, class Processor>
class idle_set {
public:
    explicit idle_set(Host& host) : host_(host) {}

    [[nodiscard]] std::uint32_t idle_count() const { return idle_count_.load(relaxed); }
    [[nodiscard]] bool has_watcher() const { return watch_deadline_.load(relaxed) != unwatched; }

    /// After publishing work.
    void notify() {
        full_fence();
        if (wants_searcher()) summon(nullptr);
    }

    /// For a worker whose processor has run dry. Searchers are limited to half of the busy
    /// processors; a worker that is refused leaves the search to them.
    bool try_start_search(std::uint32_t processors) {
        const std::uint32_t searching = searching_.load(relaxed);
        if (searching != 0 && (2 * searching) + idle_count() >= processors) return false;
        searching_.fetch_add(1, relaxed);
        return true;
    }

    /// A searcher has found work. Others relied on it, so the last one passes the search on.
    void finish_search() {
        if (searching_.fetch_sub(1, relaxed) == 1) notify_if_work(nullptr);
    }

    /// For a worker that goes on to wait_for_work(), which looks for work once more.
    void give_up(Processor& processor, bool was_searching) {
        add_idle(processor);
        if (was_searching) searching_.fetch_sub(1, relaxed);
    }

    /// For anyone else who has a processor to spare.
    void release(Processor& processor) {
        add_idle(processor);
        notify_if_work(nullptr);
        watch(host_.earliest_timer());
    }

    Processor* take_idle() {
        const std::lock_guard hold(lock_);
        Processor* taken = idle_;
        if (taken != nullptr) {
            idle_ = taken->next_idle;
            idle_count_.store(idle_count() - 1, relaxed);
        }
        return taken;
    }

    /// Sleeps until there may be work, and returns a processor; the caller is then a searcher. Null
    /// means that the thread should end.
    Processor* wait_for_work(sleeper& self) {
        while (sleep(self)) {
            if (Processor* taken = take_idle()) return taken;
            searching_.fetch_sub(1, relaxed);
        }
        return nullptr;
    }

    /// Whether a watcher sleeps past `deadline`. Only a hint, for those who will call watch() later
    /// or go idle.
    [[nodiscard]] bool watcher_oversleeps(nanos deadline) const {
        return deadline < watch_deadline_.load(relaxed);
    }

    /// Sees that, if a processor is idle, a worker wakes by `deadline`. The watcher keeps to it
    /// even if the timer is cancelled, so that timeouts that never fire do not disturb it again and
    /// again.
    void watch(nanos deadline) {
        if (deadline == never && !host_.has_event_source()) return;
        std::unique_lock hold(lock_);
        if (watcher_ != nullptr) {
            hasten_watcher(deadline, hold);
        } else {
            hold.unlock();
            notify();
        }
    }

    /// After the host has gained an event source: sees that the watcher blocks afresh.
    void rouse_watcher() {
        std::unique_lock hold(lock_);
        sleeper* const watcher = watcher_;
        hold.unlock();
        if (watcher != nullptr) {
            host_.unblock(*watcher, true);
        } else {
            notify();
        }
    }

    /// After the usual number of threads has fallen: has the sleepers ask again when to retire.
    void review_retirements() {
        const std::lock_guard hold(lock_);
        for (sleeper* one = top_; one != nullptr; one = one->below) host_.unblock(*one, false);
    }

    /// Whether the summons behind a request_thread() has found no other worker since.
    [[nodiscard]] bool needs_thread() {
        const std::lock_guard hold(lock_);
        return summons_unanswered_;
    }

    /// Makes wait_for_work() return null, or lets it work again.
    void set_stopping(bool stopping) {
        const std::lock_guard hold(lock_);
        stopping_ = stopping;
        for (sleeper* one = top_; one != nullptr; one = one->below) host_.unblock(*one, false);
        if (watcher_ != nullptr) host_.unblock(*watcher_, true);
    }

    [[nodiscard]] bool has_sleeper() {
        const std::lock_guard hold(lock_);
        return top_ != nullptr || watcher_ != nullptr;
    }

    [[nodiscard]] bool is_stopping() {
        const std::lock_guard hold(lock_);
        return stopping_;
    }

    /// The visitor has each processor to itself.
    template <class Visit>
    void for_each_idle(Visit visit) {
        const std::lock_guard hold(lock_);
        for (Processor* one = idle_; one != nullptr; one = one->next_idle) visit(*one);
    }

private:
    static constexpr nanos unwatched = std::numeric_limits<nanos>::min();

    [[nodiscard]] bool wants_searcher() const {
        return idle_count() != 0 && searching_.load(relaxed) == 0;
    }

    void add_idle(Processor& processor) {
        const std::lock_guard hold(lock_);
        processor.next_idle = std::exchange(idle_, &processor);
        idle_count_.store(idle_count() + 1, relaxed);
    }

    void notify_if_work(sleeper* self) {
        full_fence();
        if (wants_searcher() && host_.has_shareable_work()) summon(self);
    }

    /// Prefers the caller, if it is about to sleep, then the warmest sleeper, then the watcher.
    [[gnu::noinline]] void summon(sleeper* self) {
        std::uint32_t none = 0;
        if (!searching_.compare_exchange_strong(none, 1, relaxed, relaxed)) return;
        std::unique_lock hold(lock_);
        sleeper* chosen = top_ != nullptr ? top_ : watcher_;
        if (self != nullptr && self->enlisted) chosen = self;
        if (chosen == nullptr) {
            summons_unanswered_ = true;
            hold.unlock();
            host_.request_thread();
            return;
        }
        const bool watching = chosen == watcher_;
        delist(*chosen);
        hold.unlock();
        if (chosen != self) host_.unblock(*chosen, watching);
    }

    /// True if the caller is now a searcher.
    bool sleep(sleeper& self) {
        std::unique_lock hold(lock_);
        if (stopping_) return false;
        if (std::exchange(summons_unanswered_, false)) return true;
        enlist(self, hold);
        if (hold.owns_lock()) hold.unlock();
        notify_if_work(&self);

        nanos retirement = never;
        bool has_events = false;
        for (hold.lock(); self.enlisted; hold.lock()) {
            if (retirement == never) retirement = host_.retirement_time();
            const bool watching = watcher_ == &self;
            const nanos deadline = watching ? watch_deadline_.load(relaxed) : retirement;
            const bool due = deadline != never && deadline <= host_.now();
            if (stopping_ || (due && !watching && host_.try_retire())) {
                delist(self);
                return false;
            }
            if ((due || has_events) && watching) {
                delist(self);
                searching_.fetch_add(1, relaxed);
                break;
            }
            if (due) retirement = never;
            hold.unlock();
            has_events = host_.block(self, due ? never : deadline, watching);
        }
        return true;
    }

    void enlist(sleeper& self, std::unique_lock<lock_type>& hold) {
        self.enlisted = true;
        if (watcher_ == nullptr && idle_ != nullptr) {
            watcher_ = &self;
            watch_deadline_.store(host_.earliest_timer(), relaxed);
            return;
        }
        self.above = nullptr;
        self.below = std::exchange(top_, &self);
        if (self.below != nullptr) self.below->above = &self;
        if (idle_ != nullptr) hasten_watcher(host_.earliest_timer(), hold);
    }

    void delist(sleeper& one) {
        one.enlisted = false;
        if (watcher_ == &one) {
            watcher_ = nullptr;
            watch_deadline_.store(unwatched, relaxed);
            return;
        }
        (one.above != nullptr ? one.above->below : top_) = one.below;
        if (one.below != nullptr) one.below->above = one.above;
    }

    /// May release the lock.
    void hasten_watcher(nanos deadline, std::unique_lock<lock_type>& hold) {
        if (!watcher_oversleeps(deadline)) return;
        watch_deadline_.store(deadline, relaxed);
        sleeper& watcher = *watcher_;
        hold.unlock();
        host_.unblock(watcher, true);
    }

    Host& host_;

    // Read by all who publish work.
    atomic<std::uint32_t> idle_count_{0}; // written under the lock
    atomic<std::uint32_t> searching_{0};
    atomic<nanos> watch_deadline_{unwatched}; // written under the lock

    lock_type lock_;
    Processor* idle_ = nullptr;
    sleeper* top_ = nullptr; // the most recent sleeper
    sleeper* watcher_ = nullptr;
    bool summons_unanswered_ = false;
    bool stopping_ = false;
};

} // namespace gort::detail
