#include "replay/director.hpp"

#include <algorithm>

namespace gort::trace_tool {
namespace {

// Lower ones are shared, and their syncs only say who is speaking.
constexpr std::uint64_t first_worker_stream = census_stream + 1;

bool is_channel_reason(reason_kind reason) {
    return reason == reason_kind::send || reason == reason_kind::receive ||
           reason == reason_kind::close || reason == reason_kind::select;
}

std::uint64_t fill_before(const event& operation) {
    if (operation.kind == event_kind::send && operation.fill > 0) return operation.fill - 1;
    if (operation.kind == event_kind::receive && operation.fill < operation.capacity) {
        return operation.fill + 1;
    }
    return operation.fill;
}

/// Only the census gives a site.
bool agrees(const live_goroutine& resting, const opening& first) {
    if (first.state != resting.last.state) return false;
    if (first.state == state_kind::runnable) return true;
    if (first.wait != resting.last.wait) return false;
    return first.site == 0 || (first.site == resting.last.site &&
                               (!is_on_channel(first.wait) || first.object == resting.object));
}

} // namespace

void learn_from(const event& next, goroutine_facts& facts) {
    if (next.kind == event_kind::name) {
        facts.name = next.text;
        return;
    }
    if (next.site != 0) facts.start_site = next.site;
    if (next.kind == event_kind::end) return;
    facts.parent_id = next.kind == event_kind::start ? next.goroutine : next.parent;
    facts.has_origin = true;
}

void director::take(const event& next) {
    switch (next.kind) {
    case event_kind::sync:
        return sync(next);
    case event_kind::exists:
    case event_kind::name:
        if (next.subject != 0) learn_from(next, stage_.facts_of(next.subject));
        return;
    case event_kind::start:
        return start(next);
    case event_kind::wake:
        return wake(next);
    case event_kind::move:
        return move(next);
    case event_kind::run:
        return run(next);
    case event_kind::park:
    case event_kind::yield:
    case event_kind::end:
        return leave(next);
    case event_kind::retake:
        // The thread may have found out, and run on elsewhere, before the monitor wrote this.
        if (const live_goroutine* held = running_[next.queue];
            held != nullptr && held->thread == next.subject) {
            unseat(next.subject, state_kind::detached, next.reason);
        }
        return;
    case event_kind::suspend:
        return unseat(next.thread, state_kind::suspended, next.reason);
    case event_kind::attach:
    case event_kind::detach: // a retake, a suspend or a yield says it better
        return;
    case event_kind::region_begin:
        return stage_.begin_region(next);
    case event_kind::region_end:
        return stage_.end_region(next);
    case event_kind::mark: {
        row mark = row_at(next);
        mark.kind = row_kind::mark;
        mark.goroutine = stage_.goroutine_index(next.goroutine);
        mark.value = stage_.text_index(next.text);
        return stage_.tell(mark);
    }
    default:
        return operate(next);
    }
}

void director::begin(const openings& known) {
    stage_.doubt_the_past(known.region_ends);
    for (live_goroutine* next : std::vector(resting_)) {
        const auto found = known.states.find(next->facts.id);
        if (found == known.states.end() || !agrees(*next, found->second)) forget(*next);
    }
    std::vector<std::uint64_t> ids;
    for (const auto& [id, first] : known.states) {
        if (id != 0 && first.state != state_kind::unknown) ids.push_back(id);
    }
    std::ranges::sort(ids);
    for (const std::uint64_t id : ids) {
        live_goroutine& old = stage_.goroutine(id);
        if (old.last.state != state_kind::unknown) continue;
        const opening& first = known.states.at(id);
        old.object = is_on_channel(first.wait) ? first.object : 0;
        change(old, {.state = first.state, .wait = first.wait, .site = first.site});
    }
}

void director::doubt(std::uint64_t stream) {
    while (!resting_.empty()) forget(*resting_.back());
    for (const std::uint64_t id : std::exchange(speakers_[stream], {})) {
        live_thread& thread = stage_.thread(id);
        if (live_goroutine* carried = stage_.find_goroutine(thread.goroutine)) forget(*carried);
        stage_.end_regions(thread.regions);
    }
}

void director::sync(const event& next) {
    speakers_[next.stream].insert(next.thread);
    // One with no goroutine does not end a turn: that is how a timer speaks in the middle of one.
    if (next.stream >= first_worker_stream &&
        stage_.thread(next.thread).goroutine != next.goroutine) {
        run(next);
    }
}

void director::start(const event& next) {
    if (next.subject == 0) return;
    live_goroutine& child = stage_.goroutine(next.subject);
    learn_from(next, stage_.facts_of(next.subject));
    if (child.last.state != state_kind::unknown) return;
    row started = row_at(next);
    started.state = state_kind::runnable;
    started.actor = stage_.goroutine_index(next.goroutine);
    started.source = std::exchange(started.processor, next.queue);
    change(child, started);
}

void director::wake(const event& next) {
    if (next.subject == 0) return;
    live_goroutine& sleeper = stage_.goroutine(next.subject);
    row woken = row_at(next);
    woken.state = state_kind::runnable;
    woken.wait = next.wait;
    woken.source = std::exchange(woken.processor, next.queue);
    if (next.reason != reason_kind::timer && next.reason != reason_kind::network) {
        woken.actor = stage_.goroutine_index(next.goroutine);
    }
    const state_kind state = sleeper.last.state;
    if (is_channel_reason(next.reason)) woken.channel = stage_.thread(next.thread).last_channel;
    if (state == state_kind::waiting && sleeper.last.channel != 0 &&
        next.reason != reason_kind::cancel) {
        woken.channel = sleeper.last.channel;
    }
    if (is_on_thread(state)) {
        sleeper.early_wake = woken;
    } else if (state == state_kind::waiting || state == state_kind::unknown) {
        change(sleeper, woken);
    }
}

void director::move(const event& next) {
    live_goroutine* moved = stage_.find_goroutine(next.subject);
    if (moved == nullptr) return;
    if (moved->early_wake) moved->early_wake->processor = next.queue;
    if (moved->last.state != state_kind::runnable || moved->last.processor == next.queue) return;
    row queued = row_at(next);
    queued.state = state_kind::runnable;
    queued.processor = next.queue;
    queued.source = moved->last.processor;
    change(*moved, queued);
}

void director::run(const event& next) {
    if (next.goroutine == 0) return;
    live_goroutine& runner = stage_.goroutine(next.goroutine);
    live_goroutine* carried = stage_.find_goroutine(stage_.thread(next.thread).goroutine);
    if (carried != nullptr && carried != &runner) forget(*carried);
    if (const live_goroutine* held = running_[next.processor]; held != nullptr && held != &runner) {
        unseat(held->thread, state_kind::detached, reason_kind::other);
    }
    row running = row_at(next);
    running.state = next.processor != 0 ? state_kind::running : state_kind::detached;
    running.reason = runner.last.reason;
    running.value = next.local_length;
    running.extra = next.global_length;
    if (runner.thread != next.thread) runner.early_wake.reset();
    change(runner, running, next.thread);
}

void director::leave(const event& next) {
    if (next.goroutine == 0) return;
    live_goroutine& leaver = stage_.goroutine(next.goroutine);
    if (is_on_thread(leaver.last.state) && leaver.thread != next.thread) return;
    const std::optional<row> early_wake = std::exchange(leaver.early_wake, std::nullopt);
    row left = row_at(next);
    if (next.kind == event_kind::yield) {
        left.state = state_kind::runnable;
        left.source = std::exchange(left.processor, next.queue);
        change(leaver, left);
    } else if (next.kind == event_kind::park) {
        leaver.object = is_on_channel(next.wait) ? next.object : 0;
        left.state = state_kind::waiting;
        left.wait = next.wait;
        left.channel = stage_.channel_index(leaver.object);
        if (early_wake && next.wait == wait_kind::none) { // it saw that it was woken already
            left.wait = early_wake->wait;
            if (is_on_channel(left.wait)) left.channel = early_wake->channel;
        }
        change(leaver, left);
        if (early_wake && early_wake->wait == left.wait) change(leaver, *early_wake);
    } else {
        learn_from(next, stage_.facts_of(next.goroutine));
        stage_.end_regions(leaver.regions);
        left.state = state_kind::ended;
        change(leaver, left);
        // Each is kept until the next ends on its thread, since its name may yet follow.
        const std::uint64_t earlier =
            std::exchange(stage_.thread(next.thread).last_ended, next.goroutine);
        const live_goroutine* gone = stage_.find_goroutine(earlier);
        if (gone != nullptr && gone != &leaver && gone->last.state == state_kind::ended) {
            stage_.remove_goroutine(earlier);
        }
    }
}

void director::unseat(std::uint64_t thread, state_kind state, reason_kind reason) {
    live_goroutine* carried = stage_.find_goroutine(stage_.thread(thread).goroutine);
    if (carried == nullptr) return;
    if (state == state_kind::detached && carried->last.state != state_kind::running) return;
    change(*carried,
           {.state = state,
            .reason = reason,
            .processor = carried->last.processor,
            .thread = stage_.thread_index(thread)},
           thread);
}

void director::operate(const event& next) {
    live_channel& channel = stage_.channel(next.object);
    row done = row_at(next);
    if (next.kind == event_kind::channel) {
        channel = {.facts = {next.site, next.capacity}, .has_fill = true};
        done.kind = row_kind::make_channel;
    } else if (next.kind == event_kind::close) {
        if (!stage_.is_open()) channel.facts.was_closed = true;
        done.kind = row_kind::close;
    } else {
        channel_facts& facts = stage_.facts_of(channel);
        facts.capacity = next.capacity;
        if (!std::exchange(channel.has_fill, true)) facts.initial_fill = fill_before(next);
        if (!stage_.is_open()) facts.initial_fill = next.fill;
        channel.fill = next.fill;
        const bool is_send =
            next.kind == event_kind::send || next.kind == event_kind::send_to_waiter;
        done.kind = is_send ? row_kind::send : row_kind::receive;
        done.extra = next.kind != event_kind::send && next.kind != event_kind::receive ? 1 : 0;
    }
    done.value = channel.fill;
    done.goroutine = stage_.goroutine_index(next.goroutine);
    done.channel = stage_.thread(next.thread).last_channel = stage_.channel_index(next.object);
    stage_.tell(done);
}

row director::row_at(const event& next) {
    return {.reason = next.reason,
            .processor = next.processor,
            .thread = stage_.thread_index(next.thread),
            .site = next.site};
}

// The one place that keeps the processors, the threads and the resting list in step with states.
void director::change(live_goroutine& goroutine, const row& next, std::uint64_t thread) {
    if (goroutine.last.state == state_kind::running) running_[goroutine.last.processor] = nullptr;
    if (is_on_thread(goroutine.last.state)) stage_.thread(goroutine.thread).goroutine = 0;
    if (goroutine.resting_slot != 0) {
        resting_.back()->resting_slot = goroutine.resting_slot;
        resting_[goroutine.resting_slot - 1] = resting_.back();
        resting_.pop_back();
        goroutine.resting_slot = 0;
    }

    goroutine.thread = thread;
    if (next.state == state_kind::running) running_[next.processor] = &goroutine;
    if (is_on_thread(next.state)) stage_.thread(thread).goroutine = goroutine.facts.id;
    if (next.state == state_kind::runnable || next.state == state_kind::waiting) {
        resting_.push_back(&goroutine);
        goroutine.resting_slot = resting_.size();
    }
    stage_.change(goroutine, next);
}

void director::forget(live_goroutine& goroutine) {
    goroutine.early_wake.reset();
    stage_.end_regions(goroutine.regions);
    change(goroutine, {});
}

} // namespace gort::trace_tool
