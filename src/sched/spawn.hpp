// Making goroutines, for the library's own use. The public way is in <gort/detail/spawn.hpp>.
#pragma once

#include "sched/goroutine.hpp"
#include "sched/runtime_call.hpp"

#include <source_location>

namespace gort::detail {

/// A record with the default stack size, whose closure is yet to be set.
goroutine& new_goroutine(runtime_call& call, scheduler& owner, const closure_type& type,
                         std::source_location site) noexcept;

/// `caller` is the address in the user's code that the race detector shows as the start.
void launch(runtime_call& call, goroutine& fresh, const void* caller) noexcept;

/// For a goroutine that an event starts: it is queued as a woken one is, to run on time.
void launch_on_behalf(runtime_call& call, goroutine& fresh) noexcept;

void free_heap_parts(goroutine& one) noexcept;

/// Outside the runtime: all of a goroutine's life in users' code.
inline void run_closure(goroutine& self) {
    if (observers::any()) [[unlikely]]
        trace::before_closure(self);
    self.type->run_and_destroy(self.closure);
    if (observers::any()) [[unlikely]]
        trace::after_closure(self);
    if (self.closure != self.small_closure.data() || self.extras != nullptr) [[unlikely]] {
        free_heap_parts(self);
    }
}

} // namespace gort::detail
