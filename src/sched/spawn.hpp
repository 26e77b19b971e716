// Making goroutines, for the library's own use. The public way is in <gort/detail/spawn.hpp>.
#pragma once

#include "sched/goroutine.hpp"
#include "sched/runtime_call.hpp"

#include <source_location>

namespace gort::detail {

/// Throws std::invalid_argument if no stack can have that size.
void check_stack_size(std::size_t bytes);

/// A record with the default stack size, whose closure is yet to be set.
goroutine& new_goroutine(runtime_call& call, scheduler& owner, const closure_type& type,
                         std::source_location site) noexcept;

/// `caller` is the address in the user's code that the race detector shows as the start.
void launch(runtime_call& call, goroutine& fresh, const void* caller) noexcept;

/// The closure is the pointer `subject`.
void launch_on_behalf(runtime_call& call, scheduler& owner, const closure_type& type, void* subject,
                      std::source_location site) noexcept;

/// For an event: starts a goroutine with no parent that calls the member `Run` of `subject`. It is
/// queued as a woken one is, to run on time.
template <auto Run, class Subject>
void launch_on_behalf(runtime_call& call, scheduler& owner, Subject& subject,
                      std::source_location site) noexcept {
    static constexpr auto run = [](void* closure) {
        (static_cast<Subject*>(*static_cast<void**>(closure))->*Run)();
    };
    static constexpr closure_type type{sizeof(void*), alignof(void*), run};
    launch_on_behalf(call, owner, type, &subject, site);
}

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
