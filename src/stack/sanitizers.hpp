// All that gort tells the sanitizers and Valgrind. The sanitizers' hooks are weak symbols, so the
// one ordinary build of the library serves sanitized programs too. Each call here does nothing
// unless its tool is present.
#pragma once

#include "stack/stack.hpp"

#include <cstddef>
#include <cstdint>

// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer's name
extern "C" [[gnu::weak]] void* __tsan_create_fiber(unsigned flags);

namespace gort::detail::sanitizers {

bool any() noexcept;
bool under_valgrind() noexcept;

/// False in the build that checks gort's own code for races. That one tells the detector nothing,
/// so that it sees threads, the fast paths, and the library's real synchronisation.
inline bool detects_races() noexcept {
#ifdef GORT_CHECK_OWN_RACES
    return false;
#else
    return &__tsan_create_fiber != nullptr;
#endif
}

/// A happens-before edge runs from each release of an address to the later acquires of it.
void release(const void* address) noexcept;
void acquire(const void* address) noexcept;
/// A release that replaces the earlier ones, where release() adds to them. It overwrites `cell`.
void release_alone(std::uint64_t& cell) noexcept;

/// Checks an access that the kernel makes to the program's memory, as if the caller had made it.
void note_read(const void* bytes, std::size_t size) noexcept;
void note_write(void* bytes, std::size_t size) noexcept;

/// Where accesses are checked: has the race detector treat a misuse as a race on `byte`. `caller`
/// is the return address into the program.
enum class access : std::uint8_t { read, write };
void pretend(access kind, const void* byte, const void* caller) noexcept;

/// Brackets gort's own code, whose calls of memcpy and mmap the race detector would otherwise judge
/// without seeing the locks around them. Pairs nest, and must balance on each goroutine and thread.
void begin_unchecked() noexcept;
void end_unchecked() noexcept;

class unchecked_scope {
public:
    unchecked_scope() noexcept { begin_unchecked(); }
    unchecked_scope(const unchecked_scope&) = delete;
    unchecked_scope& operator=(const unchecked_scope&) = delete;
    ~unchecked_scope() { end_unchecked(); }
};

/// Goroutines that share a thread share its errno and other thread-locals, which is no race.
void excuse_thread_locals() noexcept;

/// The leak checker looks for pointers in these ranges, as it does in threads' stacks.
void add_roots(const void* start, std::size_t bytes) noexcept;
void remove_roots(const void* start, std::size_t bytes) noexcept;

/// Announces a stack that the caller is about to borrow for gort's own code.
class side_stack_scope {
public:
    explicit side_stack_scope(const stack& borrowed) noexcept;
    side_stack_scope(const side_stack_scope&) = delete;
    side_stack_scope& operator=(const side_stack_scope&) = delete;
    ~side_stack_scope();

private:
    std::uintptr_t valgrind_id_;
};

/// What the tools know of one goroutine, or of a worker's own stack.
class fiber {
public:
    /// In the parent, so that the goroutine comes after it and after nothing else. `caller` is
    /// where reports say that it was created; null if no code of the program's created it, and then
    /// it does not come after whoever happens to make this call.
    void create(const void* caller, std::uint64_t id) noexcept;
    void adopt_thread() noexcept;
    void destroy() noexcept;
    /// On the worker's own stack, before the first switch.
    void set_stack(const stack& bound, std::uint64_t id) noexcept;

    /// Just before the switch. A switch makes no happens-before edge.
    void leave_for(fiber& next, bool for_good) noexcept;
    /// Just after it. A goroutine passes the worker that it came from, whose bounds are learnt
    /// here.
    void arrive(fiber* worker) noexcept;

private:
    void create_race_state(std::uint64_t id) noexcept;

    // No two of these tools run together.
    union {
        void* race_state_;
        void* fake_stack_;
        std::uintptr_t valgrind_id_;
    };
    const void* bottom_;
    std::size_t size_;
};

} // namespace gort::detail::sanitizers
