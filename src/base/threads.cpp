#include "base/threads.hpp"

#include "base/atomics.hpp"
#include "base/pages.hpp"
#include "base/report.hpp"
#include "base/thread_probe.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <system_error>

namespace gort::detail {
namespace {

/// The summary's, the profiler's and the tracer's.
constinit std::array<std::atomic<int>, 3> bystanders{};
constinit std::atomic<bool> forks_are_followed{false};

void replace_bystander(int earlier, int later) noexcept {
    for (std::atomic<int>& place : bystanders) {
        if (int expected = earlier; place.compare_exchange_strong(expected, later)) return;
    }
}

std::array<char, 512> describe_limits() noexcept {
    std::array<char, 512> text;
    static_cast<void>(std::snprintf(
        text.data(), text.size(),
        "cannot create a thread; the limits are: threads (RLIMIT_NPROC, ulimit -u) %s, the "
        "cgroup's pids.max, kernel.threads-max and kernel.pid_max; and for its stack (ulimit -s), "
        "address space (RLIMIT_AS, ulimit -v) %s, vm.max_map_count %zu, and after mlockall locked "
        "memory (RLIMIT_MEMLOCK) %s",
        limit_text(RLIMIT_NPROC).c_str(), limit_text(RLIMIT_AS).c_str(), mapping_limit(),
        limit_text(RLIMIT_MEMLOCK).c_str()));
    return text;
}

} // namespace

int start_thread(pthread_t& thread, const char* name, const sigset_t* mask, void* (*body)(void*),
                 void* argument) noexcept {
    enable_heavy_fence(); // now, since it takes the kernel 10 ms once there is a second thread
    if (!forks_are_followed.exchange(true, relaxed)) {
        pthread_atfork(nullptr, nullptr, &service_thread::forget_all);
    }
    // A thread inherits its creator's mask.
    sigset_t all;
    sigset_t own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, mask != nullptr ? mask : &all, &own);
    const int error = pthread_create(&thread, nullptr, body, argument);
    pthread_sigmask(SIG_SETMASK, &own, nullptr);
    if (error == 0) name_thread(thread, name);
    return error;
}

void service_thread::forget_all() noexcept {
    count_.store(0, relaxed);
    for (std::atomic<int>& place : bystanders) place.store(0, relaxed);
}

bystander_thread::bystander_thread() noexcept {
    replace_bystander(0, gettid());
}

bystander_thread::~bystander_thread() {
    replace_bystander(gettid(), 0);
}

bool bystander_thread::is_one(int thread) noexcept {
    return std::ranges::any_of(bystanders, [thread](int one) { return one == thread; });
}

void throw_no_thread(int error) {
    throw std::system_error(error, std::system_category(),
                            std::string("gort: ") + describe_limits().data());
}

void report_no_thread(int error) noexcept {
    report("%s (%s). Work waits for the threads that exist", describe_limits().data(),
           error_text(error));
}

} // namespace gort::detail
