#include "holdings.hpp"

#include "debug/symbols.hpp"
#include "episodes.hpp"

#include <malloc.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <iostream>
#include <thread>

// The linker's bounds of the program's code.
extern "C" const char __executable_start, etext;
// Both sanitizers have it.
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();

namespace soak {
namespace {

count entries_of(const char* directory) {
    return std::distance(std::filesystem::directory_iterator(directory), {});
}

count lines_of(const char* path) {
    return std::ranges::count(contents_of(path), '\n');
}

std::uint64_t status_figure(const std::string& name, int base = 10) {
    const std::string status = contents_of("/proc/self/status");
    const std::size_t line = status.find('\n' + name + ':');
    require(line != std::string::npos);
    return std::stoull(status.substr(line + name.size() + 2), nullptr, base);
}

count heap_bytes() {
    if constexpr (is_sanitized)
        return static_cast<count>(__sanitizer_get_current_allocated_bytes());
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<count>(heap.uordblks + heap.hblkhd);
}

} // namespace

void settle_caches() {
    mallopt(M_ARENA_MAX, 1); // malloc_trim leaves the top of any other arena alone
    // A file's debug information is read when a dump or a profile first meets its code, and kept.
    const auto end = reinterpret_cast<std::uintptr_t>(&etext);
    for (auto code = reinterpret_cast<std::uintptr_t>(&__executable_start); code < end;
         code += 4096)
        detail::for_each_frame(code, [](const detail::source_frame&) {});
}

std::vector<holding> take_stock() {
    // A sanitizer's own memory grows for as long as it sees new stacks and addresses.
    const auto unless_sanitized = [](count slack) {
        return is_sanitized ? std::nullopt : std::optional(slack);
    };
    malloc_trim(0);
    const metrics_snapshot runtime = read_metrics();
    // Each keeps a thread, with a timer, a stack and malloc's cache.
    const count workers = runtime.procs;
    return {
        {"goroutines", static_cast<count>(runtime.goroutines()), 0},
        {"threads", entries_of("/proc/self/task"), 0, workers + 2},
        {"descriptors", entries_of("/proc/self/fd"), 0, 3},
        {"kernel timers", lines_of("/proc/self/timers") / 4, 0, workers},
        {"signal handlers", std::popcount(status_figure("SigCgt", 16)), 0, 2},
        {"stacks KiB", static_cast<count>(runtime.stack_reserved_bytes >> 10), 0},
        {"heap KiB", heap_bytes() >> 10, 256, 256 * workers},
        {"resident KiB", static_cast<count>(status_figure("RssAnon")), unless_sanitized(4096),
         512 * workers},
        {"mappings", lines_of("/proc/self/maps"), unless_sanitized(64), 8 * workers},
        {"mapped MiB", static_cast<count>(status_figure("VmSize") >> 10), unless_sanitized(64),
         16 * workers},
    };
}

void require_baseline(const std::vector<holding>& baseline, runtime_is state) {
    const auto give_up = std::chrono::steady_clock::now() + 20s;
    for (;; std::this_thread::sleep_for(100ms)) {
        const std::vector<holding> now = take_stock();
        std::string report = state == runtime_is::running ? "at rest" : "after shutdown";
        bool is_back = true;
        for (std::size_t i = 0; i < now.size(); ++i) {
            const count allowed = state == runtime_is::running ? now[i].while_running : 0;
            const count growth = now[i].amount - baseline[i].amount;
            const bool is_over = now[i].slack && growth > *now[i].slack + allowed;
            report += std::string(i == 0 ? ": " : ", ") + now[i].name + ' ' +
                      std::to_string(baseline[i].amount) + " -> " + std::to_string(now[i].amount) +
                      (is_over        ? " (too many)"
                       : now[i].slack ? ""
                                      : " (not judged)");
            is_back = is_back && !is_over;
        }
        if (!is_back && std::chrono::steady_clock::now() < give_up) continue;
        if (!is_back) fail(report);
        std::cout << report << '\n' << std::flush;
        return;
    }
}

} // namespace soak
