#include "gallery.hpp"

#include <atomic>

namespace gallery {

static void play_preemption() {
    std::atomic<bool> has_had_a_turn = false;
    gort::wait_group both;
    both.go({.name = "hog"}, [&] {
        both.go({.name = "patient"}, [&] {
            compute(2ms);
            has_had_a_turn = true;
        });
        while (!has_had_a_turn) {
        }
        compute(2ms);
    });
    both.wait();
}

const scene preemption{
    .name = "preemption",
    .title = "Preemption",
    .caption =
        "The hog computes and never waits. Once its 10 ms are up, gort takes its processor for the "
        "goroutine that is queued behind it. The hog keeps its thread, and finishes later.",
    .processors = 1,
    .play = play_preemption,
};

} // namespace gallery
