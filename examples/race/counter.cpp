// Ten goroutines count to ten: with a data race, and with each of three mends.
// Usage: race racy|mutex|atomic|channel
#include <gort/gort.hpp>

#include <atomic>
#include <iostream>
#include <map>
#include <mutex>
#include <string_view>

namespace {

// It nearly always gets the right answer, and the race detector reports it every time.
int racy() {
    int counter = 0;
    gort::wait_group group;
    for (int i = 0; i < 10; ++i) {
        group.go([&counter] { counter++; });
    }
    group.wait();
    return counter;
}

int with_mutex() {
    int counter = 0;
    gort::mutex guard;
    gort::wait_group group;
    for (int i = 0; i < 10; ++i) {
        group.go([&] {
            const std::lock_guard hold(guard);
            counter++;
        });
    }
    group.wait();
    return counter;
}

int with_atomic() {
    std::atomic<int> counter = 0;
    gort::wait_group group;
    for (int i = 0; i < 10; ++i) {
        group.go([&counter] { counter++; });
    }
    group.wait();
    return counter;
}

// The counter has one owner, and the others send to it.
int with_channel() {
    const gort::chan<int> increments;
    for (int i = 0; i < 10; ++i) {
        gort::go([increments] { increments.send(1); });
    }
    int counter = 0;
    for (int i = 0; i < 10; ++i) counter += increments.recv().value_or(0);
    return counter;
}

} // namespace

int main(int argc, char** argv) {
    const std::map<std::string_view, int (*)()> ways{
        {"racy", racy}, {"mutex", with_mutex}, {"atomic", with_atomic}, {"channel", with_channel}};
    if (argc != 2 || !ways.contains(argv[1])) {
        std::cerr << "usage: race racy|mutex|atomic|channel\n";
        return 2;
    }
    std::cout << ways.at(argv[1])() << '\n';
}
