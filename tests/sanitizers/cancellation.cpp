// A correct program, about which no sanitizer may say anything. Plain variables cross between
// goroutines along each edge that contexts, tasks and signals make.
#include <gort/gort.hpp>

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;
using gort::cancel_scope;
using gort::context;

void require(bool holds) {
    if (!holds) std::abort();
}

/// `await` returns once a descendant of the cancelled context is done, before or after it is
/// called.
void order_by_cancel(const std::function<void(const context&)>& await) {
    for (const bool late : {false, true}) {
        std::string note;
        gort::wait_group canceller;
        const cancel_scope parent = gort::with_cancel({});
        const cancel_scope child = gort::with_timeout(parent, 1h);
        canceller.go([&note, &parent, late] {
            if (late) gort::sleep_for(200us);
            note = "written before the cancellation";
            parent.cancel();
        });
        if (!late) gort::sleep_for(200us);
        await(gort::with_value(child, 1));
        require(!note.empty());
    }
}

void see_cancellation_in_every_way() {
    order_by_cancel([](const context& ctx) { ctx.done().recv(); });
    order_by_cancel([](const context& ctx) { gort::select(gort::on_done(ctx)); });
    order_by_cancel([](const context& ctx) { require(!gort::sleep_for(ctx, 1h)); });
    order_by_cancel([](const context& ctx) { require(!gort::chan<int>().recv(ctx)); });
    order_by_cancel([](const context& ctx) {
        while (!ctx.err()) gort::yield();
    });
    order_by_cancel([](const context& ctx) {
        const cancel_scope round_trip = gort::with_stop_token({}, ctx.stop_token());
        round_trip.done().recv();
    });
    order_by_cancel([](const context& ctx) {
        const gort::chan<std::string> said;
        const gort::cancel_callback callback(
            ctx, [said, text = std::string(40, 'x')] { said.send(text); });
        said.recv();
    });
}

void share_a_deadline() {
    const cancel_scope limit =
        gort::with_timeout({}, 200us, std::make_exception_ptr(std::runtime_error("late")));
    gort::wait_group waiters;
    for (int i = 0; i < 3; ++i) {
        waiters.go([own = gort::with_value(limit, std::string(40, 'x'))] {
            own.done().recv();
            require(own.cause() && own.value<std::string>()->size() == 40);
        });
    }
}

void outlive_a_busy_parent() {
    gort::wait_group users;
    const cancel_scope root = gort::with_cancel({});
    for (int i = 0; i < 300; ++i) static_cast<void>(gort::with_cancel(root));
    for (int i = 0; i < 3; ++i) {
        users.go([parent = context(root), last = gort::with_cancel(root)] {
            for (int made = 0; made < 50; ++made) static_cast<void>(gort::with_cancel(parent));
            last.done().recv();
        });
    }
    gort::yield();
}

void take_turns_under_a_limit() {
    std::vector<int> turns;
    gort::with_tasks({}, [&](gort::task_group& group) {
        group.set_limit(1);
        for (int i = 0; i < 4; ++i) {
            group.go([&] {
                group.go([&, text = std::string(40, 'x')] { turns.push_back(text[0]); });
                turns.push_back(group.spawn([&] { return turns.empty() ? 0 : 1; }).get());
            });
        }
    });
    require(turns.size() == 8);
}

void fail_a_group() {
    try {
        gort::with_tasks({}, [](gort::task_group& group) {
            group.go([](const context& stop) { return gort::sleep_for(stop, 1h); });
            group.go([](const context& stop) {
                stop.done().recv();
                stop.throw_if_done();
            });
            require(group.spawn([] { return std::string(40, 'x'); }).get().size() == 40);
            group.go([] { throw std::runtime_error("failed"); });
        });
    } catch (const std::runtime_error& error) {
        require(error.what() == std::string("failed"));
    }
}

void catch_a_signal() {
    const gort::signal_watch watch{SIGUSR1};
    const cancel_scope running = gort::with_signals({}, {SIGUSR1});
    kill(getpid(), SIGUSR1);
    // ThreadSanitizer holds a handler back until its thread calls something that it intercepts.
    while (!running.err()) usleep(100);
    require(watch.channel().recv() == SIGUSR1);
}

void do_everything() {
    see_cancellation_in_every_way();
    share_a_deadline();
    outlive_a_busy_parent();
    take_turns_under_a_limit();
    fail_a_group();
}

} // namespace

int main() {
    for (int wave = 0; wave < 3; ++wave) {
        catch_a_signal();
        const std::jthread plain(do_everything);
        gort::wait_group group;
        for (int i = 0; i < 2; ++i) group.go(do_everything);
    }
}
