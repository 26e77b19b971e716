#include "gallery.hpp"

namespace gallery {

static void play_timeout() {
    const gort::chan<int> requests(1);
    const gort::chan<int> replies;
    gort::wait_group server;
    server.go({.name = "silent server"}, [&] {
        while (requests.recv()) compute(200us);
    });
    requests.send(1);
    gort::select(gort::on_recv(replies, [](auto) { gort::trace_mark("answered"); }),
                 gort::on_timeout(3ms, [] { gort::trace_mark("gave up"); }));
    requests.close();
    server.wait();
}

const scene timeout{
    .name = "timeout",
    .title = "A timeout",
    .caption = "main asks a server that never answers, and selects between the reply and a "
               "timeout. Nothing runs until the timer wakes it, and it gives up.",
    .processors = 1,
    .play = play_timeout,
};

} // namespace gallery
