#pragma once

#include "base/signal_stack.hpp"
#include "sched/runtime_call.hpp"
#include "sched/worker.hpp"

namespace gort::detail {

/// Makes the calling thread a worker, inside gort, for as long as it lives.
class worker_scope {
public:
    explicit worker_scope(worker& self) noexcept;
    ~worker_scope() { worker::unbind(); }

    runtime_call call;

private:
    signal_stack for_overflows_;
};

/// Makes a plain thread the holder of a driven scheduler's one processor.
class driven_thread {
public:
    explicit driven_thread(scheduler& driven) noexcept;
    ~driven_thread() { *self_.exceptions = callers_exceptions_; }
    [[nodiscard]] runtime_call& call() noexcept { return scope_.call; }

private:
    worker self_;
    worker_scope scope_{self_};
    exception_state callers_exceptions_ = *self_.exceptions;
};

/// The body of a worker's thread. Returns when the thread is no longer wanted.
void run_worker(worker& self) noexcept;

} // namespace gort::detail
