#include "gallery.hpp"

namespace gallery {

static void play_closing() {
    const gort::chan<gort::unit> gate;
    gort::wait_group ready;
    gort::wait_group runners;
    ready.add(3);
    for (const char* name : {"runner 1", "runner 2", "runner 3"}) {
        runners.go({.name = name}, [&] {
            ready.done();
            gate.recv();
            compute(100us);
        });
    }
    ready.wait();
    compute(100us);
    gate.close();
    runners.wait();
}

const scene closing{
    .name = "closing",
    .title = "Closing a channel",
    .caption = "Three runners wait on a channel that never gets a value. A send "
               "would wake only one of them; closing it wakes them all.",
    .processors = 1,
    .play = play_closing,
};

} // namespace gallery
