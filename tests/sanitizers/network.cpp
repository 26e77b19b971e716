// A program for the sanitizers. With no argument it is correct, and they must say nothing.
#include <gort/gort.hpp>
#include <gort/net.hpp>

#include <array>
#include <string>
#include <thread>
#include <vector>

namespace {

namespace net = gort::net;
using namespace std::chrono_literals;

void require(bool condition) {
    if (!condition) std::abort();
}

std::array<char, 4> contested;

/// Only the bytes order the two sides' use of `shared`.
void take_turns(const net::connection& peer, int& shared, bool first) {
    std::array<char, 1> byte{};
    for (int round = 0; round < 20; ++round) {
        if (!first || round != 0) require(peer.read_exactly(byte).has_value());
        ++shared;
        if (first || round != 19) require(peer.write(byte).has_value());
    }
}

void exchange() {
    const net::listener door = net::listen(net::tcp4, "localhost:0").value();
    std::vector<int> counters(8);
    gort::wait_group group;
    for (int& counter : counters) {
        const auto client = net::dial(net::tcp, door.local_address().to_string()).value();
        group.go(take_turns, client, std::ref(counter), true);
        group.go(take_turns, door.accept().value(), std::ref(counter), false);
    }
}

/// What comes before each way of ending a wait is visible after it.
void interrupt(int way) {
    const auto ends = net::connected_pair().value();
    const gort::cancel_scope scope = gort::with_cancel({});
    int shared = 0;
    const auto wait = [&] {
        if (way < 4) {
            net::reader lines(ends.first);
            require(!lines.read_line(scope));
        } else {
            gort::select(net::on_readable(ends.first));
        }
        require(shared == 1);
    };
    const std::jthread thread(wait);
    gort::wait_group group;
    group.go(wait);
    gort::sleep_for(1ms);
    shared = 1;
    if (way == 0) scope.cancel();
    if (way == 1) ends.first.set_deadline(gort::clock::now());
    if (way == 2 || way == 4) ends.first.close();
    if (way == 3 || way == 5) ends.second.close();
}

/// The kernel's write to a buffer counts as the reader's.
void race() {
    const auto ends = net::connected_pair().value();
    require(ends.second.write("abcd").has_value());
    gort::wait_group group;
    group.go([&] { require(ends.first.read(contested).has_value()); });
    group.go([] { contested[0] = 1; });
}

} // namespace

int main(int argc, char** /*argv*/) {
    if (argc > 1) {
        race();
        return 0;
    }
    exchange();
    for (int way = 0; way < 6; ++way) interrupt(way);
}
