// Stops, for gdb, with one goroutine of each kind and channels in each state.
#include <gort/chan.hpp>
#include <gort/run.hpp>
#include <gort/sleep.hpp>

#include <array>
#include <chrono>
#include <csignal>
#include <string>

// Outside any namespace, so that gdb finds them from any frame.
gort::chan<int> counts(3);
gort::chan<std::string> words(2);
gort::chan<std::array<long, 2>> pairs(1);
gort::chan<int> idle;
gort::chan<int> nil(nullptr);

namespace {

[[gnu::noinline]] void wait_for_order(int table) {
    const volatile int remembered = table * 6;
    idle.recv();
    counts.send(int{remembered});
}

[[gnu::noinline]] void stop_here() {
    static_cast<void>(std::raise(SIGTRAP));
    idle.close();
}

} // namespace

int main() {
    for (const int number : {1, 2, 3}) counts.send(number);
    counts.recv();
    counts.send(4); // wraps round
    words.send("first");
    words.close();
    pairs.send({5, 6});
    gort::go({.name = "waiter"}, wait_for_order, 7);
    gort::run({.name = "stopper"}, [] {
        gort::sleep_for(std::chrono::milliseconds(1)); // with one processor, the other parks
        gort::go({.name = "newcomer"}, [] {});
        stop_here();
    });
}
