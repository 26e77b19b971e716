#include "gallery.hpp"

#include <gort/net.hpp>

#include <array>

namespace gallery {

static void play_poller() {
    const auto [near, far] = gort::net::connected_pair().value();
    gort::wait_group both;
    both.go({.name = "reader"}, [&] {
        both.go({.name = "writer"}, [&] {
            gort::sleep_for(1ms);
            far.write("hello").value();
        });
        std::array<char, 5> bytes{};
        near.read(bytes).value();
        compute(200us);
    });
    both.wait();
}

const scene poller{
    .name = "poller",
    .title = "Waiting for the network",
    .caption = "The reader finds its socket empty, so it waits in the poller and holds no "
               "thread. When the writer's bytes arrive, the poller wakes it.",
    .processors = 1,
    .play = play_poller,
};

} // namespace gallery
