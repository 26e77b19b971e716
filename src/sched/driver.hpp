#pragma once

#include "base/nanos.hpp"

#include <cstdint>

namespace gort::detail {

struct goroutine;

/// The seam through which a simulator runs the shipped code: it is the clock of a scheduler that
/// has no threads, and makes all of its choices. See scheduler::drive().
class driver {
public:
    virtual ~driver() = default;

    virtual nanos now() noexcept = 0;
    /// Nothing can run before `deadline`: moves the clock there, or returns false to end the drive.
    virtual bool advance_to(nanos deadline) noexcept = 0;

    /// One of `bound` ready cases of a select.
    virtual std::uint32_t choose(std::uint32_t bound) noexcept = 0;

    virtual void add_runnable(goroutine& runnable) noexcept = 0;
    /// Removes the goroutine to run next. Null if there is none.
    virtual goroutine* take_runnable() noexcept = 0;
};

} // namespace gort::detail
