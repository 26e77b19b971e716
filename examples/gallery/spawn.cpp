#include "gallery.hpp"

namespace gallery {

static void play_spawn() {
    gort::wait_group workers;
    for (const char* name : {"first", "second", "third"}) {
        workers.go({.name = name}, [] { compute(100us); });
    }
    workers.wait();
}

const scene spawn{
    .name = "spawn",
    .title = "Starting goroutines",
    .caption = "main starts three goroutines, which queue on its processor. They run "
               "when main waits, the newest first, and the last to end wakes main.",
    .processors = 1,
    .play = play_spawn,
};

} // namespace gallery
