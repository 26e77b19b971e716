// All that gort tells ThreadSanitizer and AddressSanitizer. Their hooks are weak symbols, so the
// one ordinary build of the library serves sanitized programs too. Each call here does nothing
// unless its sanitizer is linked in.
#pragma once

#include "stack/stack.hpp"

#include <cstddef>

namespace gort::detail::sanitizers {

bool any() noexcept;
bool detects_races() noexcept;

/// A happens-before edge runs from each release of an address to the later acquires of it.
void release(const void* address) noexcept;
void acquire(const void* address) noexcept;

/// Checks an access that the kernel makes to the program's memory, as if the caller had made it.
void note_read(const void* bytes, std::size_t size) noexcept;
void note_write(void* bytes, std::size_t size) noexcept;

/// Brackets gort's own code, whose calls of memcpy and mmap the race detector would otherwise judge
/// without seeing the locks around them. Pairs must balance on each goroutine and thread.
void begin_unchecked() noexcept;
void end_unchecked() noexcept;

/// Goroutines that share a thread share its errno and other thread-locals, which is no race.
void excuse_thread_locals() noexcept;

/// The leak checker looks for pointers in these ranges, as it does in threads' stacks.
void add_roots(const void* start, std::size_t bytes) noexcept;
void remove_roots(const void* start, std::size_t bytes) noexcept;

/// What the sanitizers know of one goroutine, or of a worker's own stack.
class fiber {
public:
    /// In the parent, so that the goroutine comes after it and after nothing else. `caller` is
    /// where reports say that it was created.
    void create(const void* caller) noexcept;
    void adopt_thread() noexcept;
    void destroy() noexcept;
    void set_stack(const stack& bound) noexcept;

    /// Just before the switch. A switch makes no happens-before edge.
    void leave_for(fiber& next, bool for_good) noexcept;
    /// Just after it. A goroutine passes the worker that it came from, whose bounds are learnt
    /// here.
    void arrive(fiber* worker) noexcept;

private:
    void* race_state_;
    void* fake_stack_;
    const void* bottom_;
    std::size_t size_;
};

} // namespace gort::detail::sanitizers
