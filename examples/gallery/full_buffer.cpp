#include "gallery.hpp"

namespace gallery {

static void play_full_buffer() {
    const gort::chan<int> shelf(2);
    gort::wait_group both;
    both.go({.name = "producer"}, [&] {
        both.go({.name = "consumer"}, [&] {
            for (int i = 0; i < 5; ++i) {
                shelf.recv();
                compute(100us);
            }
        });
        for (int i = 0; i < 5; ++i) {
            compute(30us);
            shelf.send(i);
        }
    });
    both.wait();
}

const scene full_buffer{
    .name = "full_buffer",
    .title = "A full buffer",
    .caption = "The channel holds two values, so the producer's third send has to wait. A receive "
               "makes room and wakes it: that is how a slow consumer holds back a fast producer.",
    .processors = 1,
    .play = play_full_buffer,
};

} // namespace gallery
