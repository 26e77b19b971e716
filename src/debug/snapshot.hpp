// What a dump has seen: goroutines and waiting threads, in groups that have the same stack.
#pragma once

#include "debug/scratch.hpp"
#include "sched/goroutine.hpp"
#include "stack/call_trace.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <span>

namespace gort::detail {

enum class activity : std::uint8_t {
    caller, // it is making the dump
    running,
    system_call,
    runnable,
    not_started,
    waiting,
};

/// What the members of a group share.
struct situation {
    bool is_thread = false;
    activity doing = activity::running;
    goroutine_state reason = goroutine_state::runnable; // of a wait
    long system_call = 0;
    std::source_location wait_site{};  // NOLINT(*-redundant-member-init): may be left out
    std::source_location start_site{}; // NOLINT(*-redundant-member-init)
    call_trace trace;
};

/// What tells them apart.
struct individual {
    static constexpr nanos unknown = -1;

    std::uint64_t id = 0; // of a goroutine or a thread
    std::uint64_t parent_id = 0;
    nanos waited = unknown;
    std::size_t object_count = 0; // may be more than are kept
    std::array<const void*, 4> objects{};
    std::array<char, 104> name{};

    /// The wait must not end meanwhile.
    void describe_wait(goroutine_state reason, const wait_note& note, nanos now) noexcept;
};

struct group {
    situation shared;
    std::size_t size;
    std::array<individual, 5> members; // those with the lowest ids, in order
    nanos shortest_wait;
    nanos longest_wait;
    nanos total_wait; // saturates
    group* next_in_bucket;

    void add(const individual& member) noexcept;
    void absorb(const group& other) noexcept;
};

class snapshot {
public:
    /// Does not allocate. `owner` may be null. `own_trace` is the caller's, from before it left its
    /// stack. With `is_fatal`, everything is under inspection already, and system calls may be
    /// interrupted. No goroutine's wait counts for more than `longest_counted`.
    snapshot(scheduler* owner, const call_trace& own_trace, bool is_fatal,
             nanos longest_counted = never) noexcept;

    /// The caller first, then threads, then goroutines by their lowest id.
    [[nodiscard]] std::span<group* const> groups() const noexcept { return order_.first(size_); }
    [[nodiscard]] std::size_t goroutine_count() const noexcept { return goroutine_count_; }
    /// Those that did not fit.
    [[nodiscard]] std::size_t omitted() const noexcept { return omitted_; }

private:
    /// A stack that was unwound lately.
    struct shortcut {
        group* found;
        std::size_t depth;
        return_slots slots;
    };

    void add_threads() noexcept;
    void add_calling_thread(const call_trace& own_trace) noexcept;
    void add_goroutines(scheduler& owner, const call_trace& own_trace, bool is_fatal) noexcept;
    void add_parked(const goroutine& one, saved_registers parked, situation& seen,
                    const individual& member) noexcept;
    /// Joins groups that differ only in the way that they took through gort.
    void merge_alike() noexcept;
    /// Where the group of `seen` is linked in, or would be.
    group*& place_of(const situation& seen) noexcept;
    /// Null if there is no room for another group.
    group* add(const situation& seen, const individual& member) noexcept;

    nanos longest_counted_;
    std::size_t capacity_;
    scratch_pages pages_;
    std::span<group> groups_;
    std::span<group*> order_;
    std::span<group*> buckets_;
    std::array<shortcut, 127> shortcuts_{};
    std::size_t size_ = 0;
    std::size_t goroutine_count_ = 0;
    std::size_t omitted_ = 0;
    bool caller_is_listed_ = false;
};

} // namespace gort::detail
