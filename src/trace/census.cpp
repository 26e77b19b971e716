#include "trace/census.hpp"

#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"
#include "stack/inspection.hpp"
#include "trace/sites.hpp"
#include "trace/streams.hpp"

#include <mutex>
#include <vector>

namespace gort::detail::trace {
namespace {

/// `one` is under inspection, which keeps its name alive, and keeps it parked if it is.
void describe(encoder& out, goroutine& one) noexcept {
    // Acquire pairs with the release in complete_departure().
    const bool parked = one.registers.load(acquire) != nullptr;
    const goroutine_state state = one.state;
    if (state == goroutine_state::free) return;
    const std::uint64_t id = glance(one.id);
    const bool waits = state != goroutine_state::runnable;
    out.put_all(event::exists, 0U, id, glance(one.parent_id), sites::id_of(glance(one.start_site)),
                wait_of(state), waits && parked ? sites::id_of(one.wait_site) : 0U,
                parked ? awaited_by(one, state) : object_field{nullptr});
    // Acquire pairs with the release in goroutine::adopt().
    const goroutine_extras* extras = std::atomic_ref(one.extras).load(acquire);
    if (extras != nullptr && !extras->name.empty()) {
        out.put_all(event::name, 0U, id, shortened(extras->name, longest_trace_text));
    }
}

} // namespace

void take_census(const std::function<void(std::span<const std::byte>)>& keep) {
    scheduler* const owner = real_scheduler_if_made();
    if (owner == nullptr) return;
    std::vector<std::byte> room;
    owner->records.for_each_batch([&](std::span<goroutine> batch) {
        room.resize(batch.size() * longest_event);
        encoder out{room.data()};
        out.put_all(event::sync, ticks::now(), 0U, 0U, 0U);
        const std::byte* const first = out.cursor;
        {
            const std::lock_guard sole(inspection::turn());
            inspection::begin(std::as_bytes(batch));
            for (goroutine& one : batch) describe(out, one);
            inspection::end();
        }
        if (out.cursor != first) keep({room.data(), out.cursor});
        return true;
    });
}

} // namespace gort::detail::trace
