// The happens-before edges of goroutines, channels, wait groups, atomics, timers and contexts, and
// the things that look like edges and are not. The locks' are in locks.cpp.
#include "sanitizers/cases.hpp"

#include <gort/gort.hpp>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>

namespace gort::test {
namespace {

using namespace std::chrono_literals;

volatile int contested = 0;

void touch() {
    contested = 1;
}

// Reports are told apart by the size of the access, since symbols would take most of the time.
const std::vector<std::string_view> race{"data race", "rite of size 4"};
const std::vector<std::string_view> misuse{"data race", "rite of size 1"};
const std::vector<std::string_view> silence;

/// A short std::string is an object, which the program's own code moves.
template <class T>
std::vector<sanitizer_case> channel_cases() {
    using values = const chan<T>;
    // clang-format off
    return {
        {"send, then a later receive", silence, [] { values c(1);
            in_turn({[&] { touch(); c.send({}); }, [&] { c.recv(); touch(); }}); }},
        {"send, then a parked receive", silence, [] { values c(1);
            in_turn({[&] { c.recv(); touch(); }, [&] { touch(); c.send({}); }}); }},
        {"parked send, then the receive of its value", silence, [] { values c(1); c.send({});
            in_turn({[&] { touch(); c.send({}); }, [&] { c.recv(); }, [&] { c.recv(); touch(); }}); }},
        {"parked unbuffered receive, then the send's end", silence, [] { values c;
            in_turn({[&] { touch(); c.recv(); }, [&] { c.send({}); touch(); }}); }},
        {"unbuffered receive, then a parked send's end", silence, [] { values c;
            in_turn({[&] { c.send({}); touch(); }, [&] { touch(); c.recv(); }}); }},
        {"receive, then the send that reuses its slot", silence, [] { values c(1); c.send({});
            in_turn({[&] { touch(); c.recv(); }, [&] { c.send({}); touch(); }}); }},
        {"receive, then the parked send that gets its slot", silence, [] { values c(1); c.send({});
            in_turn({[&] { c.send({}); touch(); }, [&] { touch(); c.recv(); }}); }},
        {"parked receive, then the send after the one it got", silence, [] { values c(1);
            in_turn({[&] { touch(); c.recv(); }, [&] { c.send({}); }, [&] { c.send({}); touch(); }}); }},
        {"close, then a receive that reports it", silence, [] { values c(1);
            in_turn({[&] { touch(); c.close(); }, [&] { c.recv(); touch(); }}); }},
        {"close, then a parked select", silence, [] { values c(1), other;
            in_turn({[&] { select(on_recv(c), on_recv(other)); touch(); }, [&] { touch(); c.close(); }}); }},

        {"capacity two is no lock", race, [] { values c(2);
            const auto guarded = [&] { c.send({}); touch(); c.recv(); };
            in_turn({guarded, guarded}); }},
        {"parked buffered receive, and the send's end", race, [] { values c(1);
            in_turn({[&] { touch(); c.recv(); }, [&] { c.send({}); touch(); }}); }},
        {"parked send, and the receive that makes room", race, [] { values c(1); c.send({});
            in_turn({[&] { touch(); c.send({}); }, [&] { c.recv(); touch(); }}); }},
        {"the receive that makes room, and the next", race, [] { values c(1); c.send({});
            in_turn({[&] { c.send({}); }, [&] { touch(); c.recv(); }, [&] { c.recv(); touch(); }}); }},
        {"a slot's earlier sender, and its next receiver", race, [] { values c(1);
            in_turn({[&] { touch(); c.send({}); }, [&] { c.recv(); }, [&] { c.send({}); },
                     [&] { c.recv(); touch(); }}); }},
        {"another value's sender", race, [] { values c(2); c.send({});
            in_turn({[&] { touch(); c.send({}); }, [&] { c.recv(); touch(); }}); }},
        {"close, and a receive of a buffered value", race, [] { values c(1); c.send({});
            in_turn({[&] { touch(); c.close(); }, [&] { c.recv(); touch(); }}); }},
        {"size and capacity", race, [] { values c(1);
            in_turn({[&] { touch(); c.send({}); }, [&] { if (c.size() == c.capacity()) touch(); }}); }},
        {"a failed send", race, [] { values c(1); c.send({});
            in_turn({[&] { touch(); std::ignore = c.try_send({}); }, [&] { c.recv(); touch(); }}); }},
        {"a losing case", race, [] { values lost, won;
            in_turn({[&] { touch(); select(on_send(lost, T{}), on_recv(won)); }, [&] { won.close(); },
                     [&] { lost.recv(); touch(); }, [&] { lost.send({}); }}); }},
        {"dropping the last handle", race, [] { chan<T> first, second = first;
            in_turn({[&] { touch(); first = chan<T>(nullptr); },
                     [&] { second = chan<T>(nullptr); touch(); }}); }},

        {"plain send, and a close", misuse, [] { values c(1);
            in_turn({[&] { c.send({}); }, [&] { c.close(); }}); }},
        {"the other sends, and a close", silence, [] { values c(3);
            in_turn({[&] { std::ignore = c.try_send({}); std::ignore = c.send(context(), T{});
                           select(on_send(c, T{})); },
                     [&] { c.close(); }, [&] { c.try_close(); }}); }},
    };
    // clang-format on
}

std::vector<sanitizer_case> other_cases() {
    // clang-format off
    return {
        {"a start, then the first step", silence, [] { touch(); run(touch); }},
        {"a shutdown, and a restart", silence, [] { run(touch); shutdown(); run(touch); }},
        {"a goroutine's end", race, [] { in_turn({touch, touch}); }},
        {"a reused stack", race, [] { in_turn({[] { run(touch); }, [] { run(touch); }}); }},
        {"yielding", race, [] { in_turn({[] { touch(); yield(); }, [] { yield(); touch(); }}); }},
        {"sleeping", race, [] {
            in_turn({[] { touch(); sleep_for(1ms); }, [] { sleep_for(2ms); touch(); }}); }},
        {"a semaphore of vast capacity", silence, [] { const chan<unit> c(std::size_t{1} << 40);
            in_turn({[&] { c.recv(); touch(); }, [&] { touch(); c.send({}); },
                     [&] { c.send({}); }}); }},

        {"done, then a wait's end", silence, [] { wait_group g; g.add();
            in_turn({[&] { g.wait(); touch(); }, [&] { touch(); g.done(); }}); }},
        {"two who call done", race, [] { wait_group g; g.add(2);
            in_turn({[&] { touch(); g.done(); }, [&] { g.done(); touch(); }}); }},
        {"add from zero, and a wait", misuse, [] { wait_group g;
            in_turn({[&] { g.add(); }, [&] { g.wait(); }, [&] { g.done(); }}); }},
        {"a further add, and a wait", silence, [] { wait_group g; g.add();
            in_turn({[&] { g.wait(); }, [&] { g.wait(); }, [&] { g.add(); g.add(-2); }}); }},

        {"an atomic store, then its load", silence, [] { std::atomic<bool> flag;
            in_turn({[&] { touch(); flag = true; }, [&] { if (flag) touch(); }}); }},
        {"an atomic access, and a plain one", race, [] {
            in_turn({touch, [] { __atomic_store_n(&contested, 2, __ATOMIC_SEQ_CST); }}); }},

        {"a reset, then the timer's value", silence, [] { const timer t;
            in_turn({[&] { t.channel().recv(); touch(); }, [&] { touch(); t.reset(1ms); }}); }},
        {"after_func, then its callback", silence, [] { const chan<unit> ran;
            touch(); after_func(1ms, [ran] { touch(); ran.close(); }); ran.recv(); }},
        {"whoever fires a timer, and its callback", race, [] { const chan<unit> ran; const timer t =
                after_func(1h, [ran] { touch(); ran.close(); });
            // The timer is overdue when the second parks, and so may fire on that one's stack.
            in_turn({[&] { t.reset(20ms); },
                     [&] { touch(); std::this_thread::sleep_for(25ms); ran.recv(); }}); }},
        {"a fault that needs a woken goroutine not to run next", race, [] { run([] {
            for (int round = 0; round < 64; ++round) {
                const chan<unit> first; const chan<unit> last; std::atomic<int> parked{0};
                std::atomic<bool> last_ran{false}; wait_group both;
                both.go([&] { ++parked; first.recv(); if (!last_ran.load(std::memory_order_relaxed)) touch(); });
                both.go([&] { ++parked; last.recv(); last_ran.store(true, std::memory_order_relaxed); touch(); });
                while (parked != 2) yield();
                first.close(); last.close();
            }}); }},
        {"a thread that has only just ended", silence, [] { run([] { static_cast<void>(new pin_thread); });
            std::this_thread::sleep_for(50ms); }},
        {"cancel, then seeing it done", silence, [] { const cancel_scope s = with_cancel({});
            in_turn({[&] { s.done().recv(); touch(); }, [&] { touch(); s.cancel(); }}); }},
        {"a context that is not done", race, [] { const cancel_scope s = with_cancel({});
            const auto use = [&] { const cancel_scope own = with_timeout(s, 1h);
                                   select(on_done(own), on_recv(s.done()), otherwise()); };
            in_turn({[&] { touch(); use(); }, [&] { use(); touch(); }}); }},
    };
    // clang-format on
}

} // namespace
} // namespace gort::test

int main(int argc, char** argv) {
    using namespace gort::test;
    std::vector<sanitizer_case> cases = other_cases();
    for (const auto& more : {channel_cases<int>(), channel_cases<std::string>()}) {
        cases.insert(cases.end(), more.begin(), more.end());
    }
    return run_cases({argv, static_cast<std::size_t>(argc)}, cases);
}
