#include "gallery.hpp"

namespace gallery {

static void play_contention() {
    gort::mutex account;
    gort::wait_group ready;
    gort::wait_group tellers;
    ready.add(3);
    account.lock();
    for (const char* name : {"teller 1", "teller 2", "teller 3"}) {
        tellers.go({.name = name}, [&] {
            ready.done();
            const gort::lock_guard hold(account);
            const gort::trace_region holding("holds the lock");
            compute(100us);
        });
    }
    ready.wait();
    compute(100us);
    account.unlock();
    tellers.wait();
}

const scene contention{
    .name = "contention",
    .title = "A contended lock",
    .caption = "main holds a mutex while three goroutines ask for it. They wait "
               "without a thread, and each unlock wakes the next.",
    .processors = 1,
    .play = play_contention,
};

} // namespace gallery
