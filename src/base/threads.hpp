#pragma once

#include <pthread.h>

#include <csignal>

namespace gort::detail {

/// Starts a named thread with the given signal mask; with none, it takes no signal. Returns an
/// error number, or zero.
int start_thread(pthread_t& thread, const char* name, const sigset_t* mask, void* (*body)(void*),
                 void* argument) noexcept;

/// Names the limits that can keep a thread from being made.
[[noreturn]] void throw_no_thread(int error);
void report_no_thread(int error) noexcept;

} // namespace gort::detail
