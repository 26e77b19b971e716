// A correct program, about which no sanitizer may say anything. It runs in waves, so that stacks
// are reused, and plain variables cross between goroutines along each edge of Go's memory model.
#include <gort/gort.hpp>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

using namespace std::chrono_literals;

void check(bool holds, std::source_location site = std::source_location::current()) {
    if (holds) return;
    std::fprintf(stderr, "the check on line %u failed\n", site.line());
    std::abort();
}

/// Leaves traces on this stack, and in this thread's errno, for whoever comes next.
[[gnu::noinline]] void scribble() {
    std::array<int, 64> local{};
    int* volatile escaped = local.data();
    for (int i = 0; i < 64; ++i) escaped[i] = i;
    errno = 0;
}

void pass_strings(int capacity) {
    const gort::chan<std::string> texts(capacity);
    gort::go([texts] {
        const gort::close_guard closing(texts);
        scribble();
        for (std::size_t i = 0; i < 10; ++i) texts.send(std::string(i * 5, 'x'));
    });
    std::size_t length = 0;
    for (const std::string& text : texts) length += text.size();
    check(length == 225);
}

void pass_pointers_through_select(int capacity) {
    using triple = std::array<int*, 3>;
    const gort::chan<int*> words(capacity);
    const gort::chan<triple> triples(capacity);
    const gort::chan<std::unique_ptr<int>> boxes(capacity);
    std::array<int, 12> cells{};
    gort::wait_group group;
    group.go([&] {
        for (int& cell : cells) {
            cell = 1;
            gort::select(gort::on_send(words, &cell), gort::on_send(triples, triple{&cell}),
                         gort::on_send(boxes, std::make_unique<int>(1)));
        }
    });
    int sum = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        sum += gort::select(gort::on_recv(words, [](auto got) { return (**got)++; }),
                            gort::on_recv(triples, [](auto got) { return (*got->front())++; }),
                            gort::on_recv(boxes, [](auto got) { return got ? **got : 0; }),
                            gort::on_timeout(1h, [] { return 0; }));
    }
    check(sum == 12);
}

void order_by_receive_and_close() {
    const gort::chan<gort::unit> meeting;
    int shared = 0;
    gort::go([&shared, meeting] {
        shared = 1;
        meeting.recv();
        meeting.recv();
        shared = 3;
        meeting.close();
    });
    meeting.send({});
    check(shared++ == 1);
    meeting.send({});
    meeting.recv();
    check(shared == 3);
}

void lock_with_a_channel() {
    const gort::chan<gort::unit> lock(1);
    int count = 0;
    gort::wait_group group;
    for (int i = 0; i < 4; ++i) {
        group.go([&] {
            scribble();
            lock.send({});
            gort::yield();
            ++count;
            lock.recv();
        });
    }
    group.wait();
    check(count == 4);
}

void order_by_timers() {
    const gort::chan<int> done;
    int shared = 1;
    gort::after_func(50us, [&shared, done] { done.send(shared); });
    check(done.recv() == 1);

    const gort::timer alarm;
    gort::wait_group group;
    group.go([&] {
        shared = 2;
        alarm.reset(50us);
    });
    alarm.channel().recv();
    check(shared == 2);
}

void throw_across_a_park() {
    try {
        gort::run([] {
            const std::string local(100, 'x');
            gort::sleep_for(10us);
            scribble();
            throw std::runtime_error(local);
        });
    } catch (const std::runtime_error& error) {
        gort::yield();
        check(std::string(error.what()).size() == 100);
    }
}

void do_everything() {
    scribble();
    for (const int capacity : {0, 3}) {
        pass_strings(capacity);
        pass_pointers_through_select(capacity);
    }
    order_by_receive_and_close();
    lock_with_a_channel();
    order_by_timers();
    throw_across_a_park();
}

} // namespace

int main() {
    for (int wave = 0; wave < 8; ++wave) {
        const std::jthread plain(do_everything);
        gort::wait_group group;
        for (int i = 0; i < 3; ++i) group.go(do_everything);
    }

    // Memory that only a parked goroutine points to has not leaked.
    const gort::chan<gort::unit> holding;
    gort::go([holding] {
        const auto held = std::make_unique<std::string>(100, 'x');
        holding.send({});
        gort::sleep_for(1h);
        check(held->size() == 100);
    });
    holding.recv();
}
