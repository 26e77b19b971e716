// What the kernel knows of this process's threads. Nothing here allocates.
#pragma once

#include "base/nanos.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

namespace gort::detail {

/// Stops when `visit` returns false. True if it saw every thread.
bool for_each_thread(const std::function<bool(int)>& visit) noexcept;

/// If two of these are equal, no thread but the caller and bystanders ran between them.
struct sleeping_threads {
    std::size_t count = 0; // with the caller
    std::uint64_t id_sum = 0;
    nanos processor_time = 0;

    bool operator==(const sleeping_threads&) const = default;
};

/// Empty if another thread is awake, if there are more than `most`, or if /proc cannot be read.
std::optional<sleeping_threads> survey_sleeping_threads(std::size_t most) noexcept;

struct blocked_call {
    long number;
    std::uintptr_t instruction;
    /// A handled signal would go unnoticed: the call has no timeout, and Linux restarts it.
    bool restarts;
    /// The call has set the thread's signal mask aside for one of its own.
    bool replaces_mask;
};

/// Empty unless the thread is asleep in a system call, and always in a process that has changed its
/// user or is otherwise not dumpable: only root may then read the file.
std::optional<blocked_call> find_blocked_call(int thread) noexcept;

} // namespace gort::detail
