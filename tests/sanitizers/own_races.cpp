// Work for the build in which ThreadSanitizer checks gort itself: stealing, reuse of stacks and
// records, every kind of wait, plain threads, and processors that are taken away.
#include <gort/gort.hpp>

#include <chrono>
#include <cstdlib>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

namespace {

using namespace std::chrono_literals;

void spawn_tree(int depth) {
    if (depth == 0) return gort::yield();
    gort::wait_group children;
    for (int i = 0; i < 4; ++i) children.go(spawn_tree, depth - 1);
}

// A long run on one processor biases a buffered channel's lock, and the thread then revokes that.
template <class T>
void stream(int capacity) {
    constexpr int count = 5000;
    const gort::chan<T> values(capacity);
    gort::wait_group senders;
    senders.go([values] {
        for (int i = 0; i < count; ++i) values.send({});
    });
    const std::jthread stranger([values] {
        for (int i = 0; i < 10; ++i) {
            std::this_thread::sleep_for(1ms);
            values.send({});
        }
    });
    for (int i = 0; i < count + 10; ++i) values.recv();
}

void select_and_cancel() {
    const gort::chan<int> left;
    const gort::chan<int> right(1);
    const gort::cancel_scope running = gort::with_timeout({}, 50ms);
    gort::wait_group group;
    for (int i = 0; i < 4; ++i) {
        group.go([&] {
            while (!running.err()) {
                const gort::cancel_scope brief = gort::with_timeout(running, 100us);
                gort::select(gort::on_send(left, 1), gort::on_recv(left), gort::on_recv(right),
                             gort::on_done(brief), gort::on_timeout(50us));
                static_cast<void>(right.try_send(2));
            }
        });
    }
}

void contend() {
    gort::mutex lock;
    gort::shared_mutex table;
    gort::semaphore permits(2);
    int count = 0;
    gort::with_tasks({}, [&](gort::task_group& group) {
        group.set_limit(6);
        for (int i = 0; i < 400; ++i) {
            group.go([&, i](const gort::context&) {
                permits.acquire();
                gort::yield();
                permits.release();
                if (i % 8 == 0) {
                    const std::lock_guard write(table);
                    gort::yield();
                }
                const std::shared_lock read(table);
                const std::lock_guard hold(lock);
                if (++count % 3 == 0) gort::yield();
            });
        }
    });
    if (count != 400) std::abort();
}

void stall() {
    const gort::pin_thread pin;
    for (int i = 0; i < 5; ++i) {
        std::this_thread::sleep_for(3ms);
        gort::blocking([] { std::this_thread::sleep_for(1ms); });
        gort::sleep_for(100us);
    }
}

} // namespace

int main() {
    for (int round = 0; round < 3; ++round) {
        gort::run([] { stream<int>(64); });
        gort::wait_group group;
        group.go(spawn_tree, 5);
        group.go(stream<int>, 0);
        group.go(stream<std::string>, 4);
        group.go(select_and_cancel);
        group.go(contend);
        group.go(stall);
    }
    gort::shutdown();
}
