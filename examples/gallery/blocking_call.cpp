#include "gallery.hpp"

#include <latch>

namespace gallery {

static void play_blocking_call() {
    std::latch answer(1); // stands for a database driver, or a slow disk
    gort::wait_group both;
    both.go({.name = "caller"}, [&] {
        both.go({.name = "bystander"}, [&] {
            compute(300us);
            answer.count_down();
        });
        gort::blocking([&] { answer.wait(); });
        compute(100us);
    });
    both.wait();
}

const scene blocking_call{
    .name = "blocking_call",
    .title = "A blocking call",
    .caption = "The caller blocks its whole thread, in code that knows nothing of gort. Its "
               "processor is handed to another thread, so the bystander still runs.",
    .processors = 1,
    .play = play_blocking_call,
};

} // namespace gallery
