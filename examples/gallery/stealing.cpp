#include "gallery.hpp"

#include <atomic>

namespace gallery {

static void play_stealing() {
    // This takes one round, unless the machine is too busy to wake the other processor in time.
    for (bool stolen = false; !stolen;) {
        std::atomic<bool> begun = false;
        gort::wait_group jobs;
        for (const char* name : {"job 1", "job 2", "job 3", "job 4"}) {
            jobs.go({.name = name}, [&] {
                begun = true;
                compute(300us);
            });
        }
        const auto patience = gort::clock::now() + 8ms;
        while (!begun && gort::clock::now() < patience) compute(10us);
        stolen = begun;
        jobs.wait();
    }
}

const scene stealing{
    .name = "stealing",
    .title = "Stealing work",
    .caption = "main queues four jobs on its own processor and keeps it busy. The other "
               "processor has nothing to do, so it steals the older half of them.",
    .processors = 2,
    .play = play_stealing,
};

} // namespace gallery
