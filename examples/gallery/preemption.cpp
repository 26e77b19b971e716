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
    .caption = "The hog computes and never waits. After 10 ms it is suspended on its own thread, "
               "and its processor goes to the goroutine that was queued behind it.",
    .processors = 1,
    .play = play_preemption,
};

} // namespace gallery
