#include "sched/worker.hpp"

#include "base/nanos.hpp"

#include <cxxabi.h>

extern "C" {
// Read only by this_worker().
[[gnu::used, gnu::visibility("hidden"), gnu::tls_model("initial-exec")]]
constinit thread_local gort::detail::worker* gort_this_worker = nullptr;
}

namespace gort::detail {

worker::worker(scheduler& its_owner) noexcept
    : random_state(static_cast<std::uint64_t>(real_now())), owner(its_owner) {}

void worker::bind() noexcept {
    errno_slot = &errno;
    exceptions = reinterpret_cast<exception_state*>(abi::__cxa_get_globals());
    first_float_mode = float_mode::current();
    fiber.adopt_thread();
    gort_this_worker = this;
    asm volatile("" ::: "memory"); // this_worker() reads it unseen
}

void worker::bed::offer_own_core() noexcept {
    worker* waker = this_worker();
    if (waker != nullptr && &waker->sleep != this && std::exchange(waker->vacating, false)) {
        steering.steer_here();
    }
}

void worker::unbind() noexcept {
    gort_this_worker = nullptr;
    asm volatile("" ::: "memory");
}

} // namespace gort::detail
