// Who looks at the event source, and when.
//
//   - The idle set's watcher sleeps in it, and becomes a searcher when there are events.
//   - A searcher polls it in every round.
//   - While no one sleeps in it, housekeeping polls it now and then, and failing that the monitor.
//
// One thread at a time has the seat, the right to sleep in the source, because an interruption
// names no thread. A watcher that has been summoned may still be there when its successor comes.
#pragma once

#include "base/atomics.hpp"
#include "base/event.hpp"
#include "base/published.hpp"
#include "sched/event_source.hpp"

namespace gort::detail {

class event_watch {
public:
    /// Until stop(). Follow it with idle_set::rouse_watcher().
    void serve(event_source& source) noexcept { source_.store(&source, release_order); }
    void stop() noexcept;

    [[nodiscard]] bool has_source() const noexcept { return source_.load(relaxed) != nullptr; }

    /// For the watcher, in place of waiting on its alarm. True if there are events.
    bool sleep_until(event& alarm, nanos deadline) noexcept;
    /// After signalling a watcher's alarm.
    void interrupt(const event& alarm) noexcept;

    [[nodiscard]] bool is_worth_polling() const noexcept {
        const event_source* source = source_.load(acquire); // pairs with the release in serve()
        return source != nullptr && (source->is_in_use() || pending_);
    }
    /// Whether no one sleeps in the source, or has polled it within `patience`.
    [[nodiscard]] bool is_neglected(nanos now, nanos patience) const noexcept {
        return is_worth_polling() && seat_.load(relaxed) == nullptr && now - polled_at_ >= patience;
    }
    /// Whether more events are thought to be waiting.
    [[nodiscard]] bool has_pending() const noexcept { return pending_; }

    /// There is a source.
    void poll(runtime_call& call, nanos now) noexcept;

private:
    std::atomic<event_source*> source_{nullptr};
    std::atomic<const event*> seat_{nullptr}; // the alarm of the thread that has it
    published<nanos> polled_at_;
    published<bool> pending_;
};

} // namespace gort::detail
