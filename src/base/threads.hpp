#pragma once

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstddef>

namespace gort::detail {

/// Starts a named thread with the given signal mask; with none, it takes no signal. Returns an
/// error number, or zero.
int start_thread(pthread_t& thread, const char* name, const sigset_t* mask, void* (*body)(void*),
                 void* argument) noexcept;

/// Starts one that takes no signal and calls the member `Run` of `runner`.
template <auto Run, class Runner>
int start_thread(pthread_t& thread, const char* name, Runner& runner) noexcept {
    const auto body = [](void* self) -> void* {
        (static_cast<Runner*>(self)->*Run)();
        return nullptr;
    };
    return start_thread(thread, name, nullptr, body, &runner);
}

/// Marks the calling thread as one of gort's own, which wakes no one unless it is given cause.
class service_thread {
public:
    service_thread() noexcept { count_.fetch_add(1, std::memory_order_relaxed); }
    service_thread(const service_thread&) = delete;
    service_thread& operator=(const service_thread&) = delete;
    ~service_thread() { count_.fetch_sub(1, std::memory_order_relaxed); }

    static std::size_t count() noexcept { return count_.load(std::memory_order_relaxed); }

    /// In the child of a fork, which has none of them.
    static void forget_all() noexcept;

private:
    constinit static inline std::atomic<std::size_t> count_{0};
};

/// Marks one of gort's threads that only looks on. It never wakes anyone, so the deadlock check
/// need not find it asleep, however often it runs.
class bystander_thread : service_thread {
public:
    bystander_thread() noexcept;
    ~bystander_thread();

    static bool is_one(int thread) noexcept;
};

/// Names the limits that can keep a thread from being made.
[[noreturn]] void throw_no_thread(int error);
void report_no_thread(int error) noexcept;

} // namespace gort::detail
