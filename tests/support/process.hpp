// Running part of a test in a process of its own, in which gort has not started yet.
//
// The new process runs the test again from its top, so a test must not use gort before these calls.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace gort::test {

/// The expectations in `body` count as the test's. It may leave goroutines behind.
void in_fresh_process(const std::function<void()>& body);

/// How a process should end, and what it should have written to standard error.
struct ending {
    std::function<bool(int wait_status)> status;
    std::vector<std::string> says;
    std::string never_says = {};
};

void expect_ending(const ending& expected, const std::function<void()>& body);

/// Killed by SIGABRT, or by the SIGSEGV that was being reported.
[[nodiscard]] bool is_fatal(int wait_status);

/// Call before gort starts.
void set_environment(const char* name, const char* value);

/// Runs `test` with the default guard method, then with the one for older kernels. It must call
/// `choose` in the fresh process.
void with_each_guard_method(const std::function<void(const std::function<void()>& choose)>& test);

/// A line of /proc/self/status, such as "VmRSS", in bytes.
[[nodiscard]] std::size_t memory_figure(const std::string& name);

/// What all threads of this process have used.
[[nodiscard]] std::chrono::nanoseconds processor_time();

} // namespace gort::test
