#include "gallery.hpp"

#include <string>

namespace gallery {

static void play_cancellation() {
    const gort::cancel_scope root = gort::with_cancel({});
    gort::wait_group ready;
    gort::wait_group branches;
    ready.add(4);
    for (const std::string side : {"left", "right"}) {
        branches.go({.name = side}, [&, side] {
            const gort::cancel_scope branch = gort::with_cancel(root);
            gort::wait_group leaves;
            for (const char* leaf : {" leaf 1", " leaf 2"}) {
                leaves.go({.name = side + leaf}, [&] {
                    ready.done();
                    gort::select(gort::on_done(branch));
                    compute(50us);
                });
            }
            leaves.wait();
        });
    }
    ready.wait();
    compute(100us);
    root.cancel();
    branches.wait();
}

const scene cancellation{
    .name = "cancellation",
    .title = "A cancellation tree",
    .caption = "Two branches each start two leaves, under contexts that descend from one root. "
               "Cancelling the root wakes every leaf, and the tree ends from the leaves up.",
    .processors = 1,
    .play = play_cancellation,
};

} // namespace gallery
