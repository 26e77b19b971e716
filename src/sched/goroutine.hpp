// A goroutine's record, and the slabs from which all of them can be listed.
#pragma once

#include "base/published.hpp"
#include "base/slab_pool.hpp"
#include "base/system.hpp"
#include "sched/delays.hpp"
#include "sched/local_values.hpp"
#include "stack/sanitizers.hpp"
#include "stack/switch.hpp"

#include <gort/detail/spawn.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <span>
#include <string>

namespace gort::detail {

class scheduler;
class runtime_call;
class waiter;
struct worker;

/// Free, runnable, or what it waits for. A running goroutine is runnable.
enum class goroutine_state : std::uint8_t {
    free,
    runnable,
    chan_send,
    chan_recv,
    nil_chan,
    select,
    sleep,
    wait_group,
    mutex,
    shared_mutex,
    condition,
    once,
    semaphore,
    singleflight,
    task,
    network,
};

inline constexpr std::size_t goroutine_state_count =
    static_cast<std::size_t>(goroutine_state::network) + 1;

constexpr bool is_waiting(goroutine_state state) noexcept {
    return state > goroutine_state::runnable;
}

/// For metrics and profiles: "chan_recv", "mutex", and so on.
const char* state_name(goroutine_state state) noexcept;
/// For reports: "a channel receive", "a mutex", and so on.
const char* wait_text(goroutine_state reason) noexcept;

/// What only dumps want to know of a wait. It lives on the waiting side's stack.
struct wait_note {
    const void* object; // may be null; for a select, its span of cases
    nanos since;
};

/// Reasons why a goroutine cannot take the plain switch.
struct switch_needs {
    static constexpr std::uint8_t movable_guard = 1;
    static constexpr std::uint8_t sanitizer = 2;
    static constexpr std::uint8_t driver = 4;
    static constexpr std::uint8_t pinned = 8;
    /// It is queued, and its delay is being measured. Whoever queues it sets this, perhaps before
    /// it has left its stack.
    static constexpr std::uint8_t timed = 16;
    /// These are switched to and from by the worker's own loop only.
    static constexpr std::uint8_t worker_loop = sanitizer | driver | pinned | timed;
};

/// What few goroutines have. Made and destroyed by users' calls, never inside the runtime.
struct goroutine_extras {
    std::string name;
    local_values locals;
};

struct alignas(cache_line) goroutine : pooled, resumable {
    // The first line is all that waking and resuming touch. `next` links the global queue.
    scheduler* owner = nullptr;
    std::source_location wait_site;
    published<goroutine_state> state{goroutine_state::free};
    std::uint8_t needs = 0;
    std::uint8_t size_class = 0;
    /// After it last woke or started another it parked, and that one was next. It will probably do
    /// so again, and then waking another core would only cost time.
    bool hands_over = false;
    /// Left by its waker for the profile of blocked time, if that runs.
    goroutine_state ended_wait = goroutine_state::free;
    std::uint8_t ended_in_profile = 0; // one may stop before the goroutine has run
    std::uint16_t preemption_holds = 0;
    wait_note* waiting = nullptr; // valid while it waits

    std::uint64_t id = 0;
    std::uint64_t parent_id = 0; // zero for a plain thread
    std::source_location start_site;
    const closure_type* type = nullptr;
    void* closure = nullptr;
    /// Called inside the runtime once the goroutine is gone, if not null.
    void (*on_end)(runtime_call&, void* argument) noexcept = nullptr;
    void* on_end_argument = nullptr;
    goroutine_extras* extras = nullptr;

    alignas(std::max_align_t) std::array<std::byte, 96> small_closure;
    sanitizers::fiber fiber;
    union {
        worker* pinned_to = nullptr; // with switch_needs::pinned
        waiter* simulated_wait;      // with switch_needs::driver, while it waits
        delay_stamp stamp;           // with switch_needs::timed, unless it is pinned
    };

    [[nodiscard]] std::uint8_t needs_now() const noexcept { return glance(needs); }
    void set_needs(std::uint8_t later) noexcept { std::atomic_ref(needs).store(later, relaxed); }

    void call_on_end(runtime_call& call) const noexcept {
        if (on_end != nullptr) on_end(call, on_end_argument);
    }

    [[nodiscard]] bool has_started() const noexcept { return own_stack != nullptr; }

    void adopt(goroutine_extras* made) noexcept {
        std::atomic_ref(extras).store(made, release_order); // pairs with a dump's acquire
    }
};

static_assert(sizeof(goroutine) == 4 * cache_line);

class goroutine_pool final : public slab_pool {
public:
    goroutine_pool() = default;
    ~goroutine_pool() { unmap_all(); }

    /// The goroutines go on running meanwhile.
    template <class Visit>
    void for_each_live(Visit visit) {
        for_each_slab([&](slab& one) {
            for (goroutine& record : records_of(one)) {
                if (record.state != goroutine_state::free) visit(record);
            }
        });
    }

    /// Gives `visit` all records, a slab at a time and with no lock held, while it returns true.
    template <class Visit>
    bool for_each_batch(Visit visit) {
        const keep_mapped kept(*this);
        for (slab* one = kept.newest(); one != nullptr; one = one->next_mapped) {
            if (!visit(records_of(*one))) return false;
        }
        return true;
    }

private:
    void* map_region(std::size_t bytes) noexcept override;
    slab& map_slab(bool growing) noexcept override;
    void unmap_slab(slab& empty) noexcept override;
    static std::span<goroutine> records_of(slab& home) noexcept;
};

/// "goroutine 7 "name", started at file:line", for reports. Does not allocate.
class goroutine_label {
public:
    explicit goroutine_label(const goroutine& subject, bool with_name = true) noexcept;
    [[nodiscard]] const char* c_str() const noexcept { return text_.data(); }

private:
    std::array<char, 512> text_;
};

} // namespace gort::detail
