#include "gallery.hpp"

namespace gallery {

static void play_rendezvous() {
    const gort::chan<int> parcels;
    gort::wait_group both;
    both.go({.name = "receiver"}, [&] {
        for (int i = 0; i < 3; ++i) {
            parcels.recv();
            compute(50us);
        }
    });
    both.go({.name = "sender"}, [&] {
        for (int i = 0; i < 3; ++i) {
            compute(50us);
            parcels.send(i);
        }
    });
    both.wait();
}

const scene rendezvous{
    .name = "rendezvous",
    .title = "An unbuffered channel",
    .caption = "With no buffer, a value passes from hand to hand. Whichever side comes "
               "first waits at the channel, until the other arrives and wakes it.",
    .processors = 1,
    .play = play_rendezvous,
};

} // namespace gallery
