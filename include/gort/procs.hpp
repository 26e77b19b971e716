// The runtime's resources: processors, which cap how many goroutines compute at once, and threads.
#pragma once

#include <gort/detail/errno.hpp>

namespace gort {

inline constexpr int max_procs = 1024;
inline constexpr int default_max_threads = 10'000;

/// The number of processors: the last set_procs(), else GORT_PROCS, else the default. The default
/// is the number of usable cores, or the cgroup's CPU quota rounded up (at least 2) if that is
/// less, and follows changes within two seconds.
///
/// If GORT_PROCS, GORT_MAX_THREADS or GORT_SCHED_SUMMARY is malformed, every call that starts the
/// runtime throws std::invalid_argument.
int procs();

/// Sets the number, while goroutines run too, and returns the earlier one. Throws
/// std::invalid_argument unless `count` is from 1 to max_procs.
int set_procs(int count);

/// Returns to the default number, whatever GORT_PROCS says.
void set_default_procs();

/// Limits the threads that run goroutines, and returns the earlier limit; GORT_MAX_THREADS sets the
/// first. At the limit, work waits for a thread, and gort says so once on standard error. Throws
/// std::invalid_argument unless `count` is positive.
int set_max_threads(int count);

/// Ends gort's threads, removes its handlers and frees its memory, as is needed before dlclose. The
/// next use starts it again. Goroutines that are running get a second to end; if any then remain,
/// or a timer is pending, it throws std::logic_error and changes nothing.
void shutdown();

} // namespace gort
