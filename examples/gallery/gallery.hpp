// Twelve small programs, each of which shows one thing that the scheduler does.
#pragma once

#include <gort/gort.hpp>

#include <chrono>
#include <string_view>

namespace gallery {

using namespace std::chrono_literals;

struct scene {
    std::string_view name;
    std::string_view title;
    std::string_view caption;
    int processors;
    void (*play)(); // runs as the goroutine "main"
};

extern const scene spawn, stealing, rendezvous, full_buffer, closing, selecting, timeout, poller,
    blocking_call, preemption, contention, cancellation;

/// Stands for real work: it keeps the processor busy for that long.
inline void compute(gort::clock::duration length) {
    const auto end = std::chrono::steady_clock::now() + length;
    while (std::chrono::steady_clock::now() < end) {
    }
}

} // namespace gallery
