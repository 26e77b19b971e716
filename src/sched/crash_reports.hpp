// Names the goroutine whose stack overflows or that an exception leaves, and adds a dump to every
// fatal report.
#pragma once

namespace gort::detail {

/// Puts handlers in front of the present ones for SIGSEGV and std::terminate, unless they are
/// there.
void report_crashes() noexcept;
/// Takes them away, unless the program has since put its own in front.
void stop_reporting_crashes() noexcept;

} // namespace gort::detail
