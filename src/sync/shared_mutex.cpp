// A writer waits for its turn among writers, shuts the reader counts, and waits until the readers
// that they held have left. Its unlock opens the central count with the queued readers already in
// it, so the next writer waits for them.
//
// A reader that finds its count shut still holds the lock until it has the guard. Whoever frees the
// lock under the guard may still be leaving it, so the destructor passes through the guard.
#include <gort/shared_mutex.hpp>

#include "base/report.hpp"
#include "sync/contention.hpp"
#include "sync/exclusion.hpp"
#include "sync/reader_counts.hpp"

#include <gort/go.hpp>

#include <sched.h>

#include <functional>

namespace gort {

using namespace detail;

namespace {

// The race detector's addresses. Readers acquire only what writers released, and so stay unordered.
const void* written_edge(const shared_mutex_state& state) noexcept {
    return &state.writer;
}
const void* read_edge(const shared_mutex_state& state) noexcept {
    return &state.readers;
}

[[gnu::always_inline]] inline reader_counts::counter& count_for(shared_mutex_state& state,
                                                                const worker* self) noexcept {
    return reader_counts::nearest(state, [self] {
        const processor* held = self != nullptr ? self->held : nullptr;
        return held != nullptr ? held->index : static_cast<std::uint32_t>(sched_getcpu());
    });
}

bool has_writer(const shared_mutex_state& state) noexcept {
    return reader_counts::is_shut(state.central.load(relaxed));
}

// Writers.

/// Under the guard: ends the turn of a writer that has finished or given up.
void end_turn(const runtime_call& call, shared_mutex_state& state, wake_list& woken) noexcept {
    std::uint64_t inside = state.leaving.load(relaxed);
    while (wait_link* reader = claim_oldest(state.readers)) {
        woken.add(*reader);
        ++inside;
    }
    state.leaving.store(0, relaxed);
    state.overlaps.store(0, relaxed);
    state.writing.store(false, relaxed);
    reader_counts::open(state.central, inside);
    exclusion::unlock(call, state.turn, woken);
}

/// With the turn, which it ends if it gives up.
bool wait_for_readers(runtime_call& call, shared_mutex_state& state,
                      const wait_limit& limit) noexcept {
    if (reader_counts::shut_if_unused(state)) {
        state.writing.store(true, relaxed);
        return true;
    }
    std::unique_lock hold(state.guard);
    reader_counts::shut_stripes(state);
    const std::uint64_t inside = reader_counts::shut(state.central);
    state.leaving.store(inside, relaxed);
    state.writing.store(inside == 0, relaxed);
    if (inside == 0) return true;

    if (!has_expired(call, limit)) {
        hold.unlock();
        // Acquire pairs with the release in leave_under_guard().
        if (spin_for(call, [&] { return state.writing.load(acquire); })) return true;
        hold.lock();
        if (state.writing.load(relaxed)) return true;
        if (wait_on_list(call, hold, state.writer, &state, goroutine_state::shared_mutex, limit))
            return true;
    }
    wake_list woken;
    end_turn(call, state, woken);
    hold.unlock();
    woken.wake_all(call, {wake_reason::lock});
    return false;
}

// Readers.

/// Whether the reader is inside. Sets `overlapped` if it met another on the central count.
bool try_enter(shared_mutex_state& state, const worker* self, bool& overlapped) noexcept {
    for (reader_counts::counter* count = &count_for(state, self);; count = &state.central) {
        const std::uint64_t before = reader_counts::enter(*count);
        if (!reader_counts::is_shut(before)) {
            overlapped = reader_counts::has_readers(before) && count == &state.central;
            return true;
        }
        if (has_writer(state)) return false;
    }
}

bool queue_reader(runtime_call& call, shared_mutex_state& state, const wait_limit& limit) noexcept {
    std::unique_lock hold(state.guard);
    if (!reader_counts::is_shut(reader_counts::enter(state.central))) return true;
    if (has_expired(call, limit)) return false;
    // If this succeeds, end_turn() has counted the reader.
    return wait_on_list(call, hold, state.readers, &state, goroutine_state::shared_mutex, limit);
}

bool wait_for_writer(runtime_call& call, shared_mutex_state& state, const wait_limit& limit,
                     bool& overlapped) noexcept {
    const auto enters = [&] {
        return !has_writer(state) && try_enter(state, call.thread(), overlapped);
    };
    if (!has_expired(call, limit)) {
        if (spin_for(call, enters)) return true;
        // A queued reader holds the lock from its wake-up, long before it runs. The next writer
        // waits for it, and more readers queue meanwhile. Yielding first breaks that cycle.
        if (others_want_to_run(call)) {
            call.leave();
            yield(limit.site);
            call.enter(mobility::may_move);
            if (enters()) return true;
        }
    }
    return queue_reader(call, state, limit);
}

[[gnu::noinline]] bool read_generally(shared_mutex_state& state, const wait_limit& limit) noexcept {
    bool overlapped = false;
    {
        runtime_call call(mobility_of(limit));
        if (!try_enter(state, call.thread(), overlapped) &&
            !wait_for_writer(call, state, limit, overlapped)) {
            return false;
        }
        if (call.observed()) sanitizers::acquire(written_edge(state));
        call.note("takes a read lock", limit.site);
    }
    if (overlapped) reader_counts::note_overlap(state);
    return true;
}

// Apart from lock_shared(), so that the fast path needs no frame.
[[gnu::noinline]] void read_generally(shared_mutex_state& state,
                                      std::source_location site) noexcept {
    read_generally(state, wait_limit{site});
}

void leave_under_guard(shared_mutex_state& state, wake_list& woken) noexcept {
    const std::lock_guard hold(state.guard);
    if (!has_writer(state)) {
        if (reader_counts::leave(state.central)) return;
        reader_counts::shut_stripes(state); // it came in on another core
        if (reader_counts::leave(state.central)) return;
        fatal("unlock_shared of a shared_mutex that is not locked");
    }
    const std::uint64_t leaving = state.leaving.load(relaxed);
    if (leaving == 0) fatal("unlock_shared of a shared_mutex that is locked for writing");
    state.leaving.store(leaving - 1, relaxed);
    if (leaving == 1) {
        woken.claim_from(state.writer, wait_outcome::done);
        state.writing.store(true, release_order);
    }
}

[[gnu::noinline]] void stop_reading_generally(shared_mutex_state& state) noexcept {
    runtime_call call(mobility::stays);
    if (call.observed()) sanitizers::release(read_edge(state));
    call.note("releases a read lock");
    if (reader_counts::leave(count_for(state, call.thread()))) return;
    wake_list woken;
    leave_under_guard(state, woken);
    woken.wake_all(call, {wake_reason::lock});
}

/// Null if a reader must take the general path.
[[gnu::always_inline]] inline worker* undisturbed_holder() noexcept {
    worker* self = undisturbed_worker();
    return self != nullptr && self->held != nullptr ? self : nullptr;
}

/// Only inside gort is the processor sure to be the thread's.
template <class Test>
[[gnu::always_inline]] inline bool count_if_favoured(shared_mutex_state& state, worker& self,
                                                     std::uint64_t change, Test allows) noexcept {
    if (reader_counts::is_shut(state.favoured_count.load(relaxed))) return false;
    self.cross();
    const bool counted =
        self.is_undisturbed() && reader_counts::add_as_favoured(state, self.ticket, change, allows);
    self.cross();
    return counted;
}

} // namespace

shared_mutex::~shared_mutex() {
    {
        const runtime_call call(mobility::stays);
        const std::lock_guard hold(state_.guard);
    }
    delete[] state_.stripes.load(relaxed);
}

void shared_mutex::lock(std::source_location site) noexcept {
    lock_within({site});
}

result<void> shared_mutex::lock(const context& scope, std::source_location site) noexcept {
    return attempt_under(scope, site, [this](const auto& limit) { return lock_within(limit); });
}

bool shared_mutex::try_lock() noexcept {
    return lock_within(no_waiting);
}

bool shared_mutex::lock_within(const wait_limit& limit) noexcept {
    runtime_call call(mobility_of(limit));
    const bool has_turn =
        exclusion::try_lock(state_.turn) ||
        exclusion::wait_for_lock(call, state_.turn, limit, goroutine_state::shared_mutex);
    if (!has_turn || !wait_for_readers(call, state_, limit)) return false;
    if (call.observed()) {
        sanitizers::acquire(written_edge(state_));
        sanitizers::acquire(read_edge(state_));
        call.note("takes a write lock", limit.site);
    }
    return true;
}

void shared_mutex::unlock() noexcept {
    runtime_call call(mobility::stays);
    if (call.observed()) sanitizers::release(written_edge(state_));
    call.note("releases a write lock");
    wake_list woken;
    {
        const std::lock_guard hold(state_.guard);
        if (!state_.writing.load(relaxed)) {
            fatal("unlock of a shared_mutex that is not locked for writing");
        }
        end_turn(call, state_, woken);
    }
    woken.wake_all(call, {wake_reason::lock});
}

void shared_mutex::assert_held() const noexcept {
    if (!state_.writing.load(relaxed)) {
        fatal("assert_held on a shared_mutex that is not locked for writing");
    }
}

void shared_mutex::lock_shared(std::source_location site) noexcept {
    using namespace reader_counts;
    if (worker* self = undisturbed_holder()) [[likely]] {
        const std::uint32_t user = self->held->index;
        if (count_if_favoured(state_, *self, one_reader, std::not_fn(is_shut))) return;
        counter& count = nearest(state_, [user] { return user; });
        const std::uint64_t before = enter(count);
        if (!is_shut(before)) [[likely]] {
            if (&count != &state_.central) return;
            // Without stripes, readers in a tight loop gain nothing by spreading.
            self->note_brief_call();
            return before == 0 ? note_lone_read(state_, self->lone_reads, user)
                               : note_overlap(state_);
        }
    }
    read_generally(state_, site);
}

result<void> shared_mutex::lock_shared(const context& scope, std::source_location site) noexcept {
    return attempt_under(scope, site,
                         [this](const auto& limit) { return read_generally(state_, limit); });
}

bool shared_mutex::try_lock_shared() noexcept {
    return read_generally(state_, no_waiting);
}

bool shared_mutex::lock_shared_within(const wait_limit& limit) noexcept {
    return read_generally(state_, limit);
}

void shared_mutex::unlock_shared() noexcept {
    using namespace reader_counts;
    if (worker* self = undisturbed_holder()) [[likely]] {
        const std::uint32_t user = self->held->index;
        if (count_if_favoured(state_, *self, -one_reader, has_readers) ||
            leave(nearest(state_, [user] { return user; }))) [[likely]] {
            return;
        }
    }
    stop_reading_generally(state_);
}

void shared_mutex::assert_held_shared() const noexcept {
    const runtime_call call(mobility::stays);
    if (reader_counts::has_readers(count_for(state_, call.thread()).load(relaxed))) return;
    const std::lock_guard hold(state_.guard);
    if (has_writer(state_)) return;
    reader_counts::shut_stripes(state_);
    if (state_.central.load(relaxed) == 0) {
        fatal("assert_held_shared on a shared_mutex that is not locked");
    }
}

} // namespace gort
