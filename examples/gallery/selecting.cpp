#include "gallery.hpp"

namespace gallery {

static void play_selecting() {
    const gort::chan<int> tea;
    const gort::chan<int> coffee;
    gort::wait_group makers;
    makers.go({.name = "tea maker"}, [&] {
        gort::sleep_for(1ms);
        tea.send(1);
    });
    makers.go({.name = "coffee maker"}, [&] {
        gort::sleep_for(2ms);
        coffee.send(1);
    });
    for (int served = 0; served < 2; ++served) {
        gort::select(gort::on_recv(tea, [](auto) { gort::trace_mark("tea"); }),
                     gort::on_recv(coffee, [](auto) { gort::trace_mark("coffee"); }));
        compute(100us);
    }
    makers.wait();
}

const scene selecting{
    .name = "selecting",
    .title = "Select",
    .caption = "main waits on two channels at once, and is woken by whichever "
               "has a value first. Then it selects again, for the other.",
    .processors = 1,
    .play = play_selecting,
};

} // namespace gallery
