// Tasks, contexts, timers and signals.
#include "episodes.hpp"

#include <atomic>
#include <csignal>
#include <stop_token>

namespace soak {
namespace {

count tree(int leaves) {
    if (leaves == 1) return 1;
    return with_tasks(context(), [&](task_group& group) {
        task<count> left = group.spawn([=] { return tree(leaves / 2); });
        return tree(leaves - (leaves / 2)) + left.get();
    });
}

count tasks(dice& random) {
    const int leaves = any_size(random, 7);
    require(tree(leaves) == leaves);
    std::atomic<int> cancelled{0};
    try {
        with_tasks(context(), [&](task_group& group) {
            for (int i = 0; i < 5; ++i) {
                group.go([&](const context& ctx) { cancelled += sleep_for(ctx, 1h) ? 0 : 1; });
            }
            group.go([] { throw std::range_error("planned"); });
        });
        require(false);
    } catch (const std::range_error&) {
        require(cancelled == 5);
    }
    return leaves;
}

count limited_tasks(dice& random) {
    const int limit = any_size(random, 3);
    const int total = any_size(random, 5);
    std::atomic<int> running{0};
    std::atomic<int> ended{0};
    const auto work = [&, length = a_moment(random) / 8] {
        require(++running <= limit);
        sleep_for(length);
        --running;
        ++ended;
    };
    task_group group;
    group.set_limit(limit);
    for (int i = 0; i < total; ++i) {
        if (!group.try_go(work)) group.go(work);
    }
    const task<int> last = group.spawn([&] { return work(), total; });
    require(persist([&] { return last.get(briefly(random)); }) == total);
    persist([&] { return group.wait(briefly(random)); });
    require(ended == total + 1);
    return ended;
}

/// A tree grows while its root ends. All of it is then done, and each callback ran or was stopped.
count contexts(dice& random) {
    struct label {
        int value;
    };
    std::stop_source source;
    const cancel_scope timed = briefly(random);
    const cancel_scope root = with_stop_token(timed, source.get_token());
    const int branches = any_size(random, 4);
    in_parallel(random, branches, [&](int index, dice& own) {
        std::vector<cancel_scope> chain;
        chain.push_back(with_cancel(with_value(root, label{index})));
        for (int depth = any_size(own, 5); depth != 0; --depth) {
            const context parent = chain.back();
            chain.push_back(roll(own, 2) == 0 ? with_cancel(parent) : with_timeout(parent, 1h));
        }
        const context leaf = chain.back();
        const std::stop_token token = leaf.stop_token();
        const chan<unit> called(1);
        const cancel_callback callback(leaf, [called] { called.send({}); });
        if (roll(own, 8) == 0) source.request_stop();
        if (roll(own, 2) == 0 || !callback.stop()) called.recv();
        leaf.done().recv();
        require(leaf.err() && leaf.cause() && leaf.deadline() == timed.deadline());
        const context detached = without_cancel(leaf);
        require(!detached.err() && detached.value<label>()->value == index);
        while (!token.stop_requested()) yield();
        require(called.size() == 0);
    });
    return branches;
}

count timers(dice& random) {
    const int made = any_size(random, 7);
    const chan<unit> fired(made);
    std::vector<timer> pending;
    pending.reserve(static_cast<std::size_t>(made));
    for (int i = 0; i < made; ++i) {
        pending.push_back(after_func(a_moment(random), [fired] { fired.send({}); }));
    }
    const auto pause = a_moment(random);
    const auto before = clock::now();
    require(after(pause).recv() && clock::now() - before >= pause);
    for (const timer& one : pending) require(one.stop() || fired.recv());
    require(fired.size() == 0);
    return made;
}

/// No tick is early, and none of an earlier setting follows a reset or a stop.
count tickers(dice& random) {
    const ticker beat(a_moment(random));
    const timer alarm_clock(a_moment(random));
    const int rounds = any_size(random, 3);
    for (int round = 0; round < rounds; ++round) {
        const auto period = a_moment(random);
        const auto earliest = clock::now() + period;
        beat.reset(period);
        alarm_clock.reset(period);
        const auto check = [&](std::optional<clock::time_point> due) {
            require(due >= earliest && due <= clock::now());
        };
        select(on_recv(beat.channel(), check), on_recv(alarm_clock.channel(), check));
    }
    beat.stop();
    alarm_clock.stop();
    require(select(on_recv(beat.channel()), on_recv(alarm_clock.channel()),
                   on_deadline(clock::now() + a_moment(random))) == 2);
    return rounds;
}

count signals(dice& random) {
    const int number = roll(random, 2) == 0 ? SIGUSR1 : SIGUSR2;
    const signal_watch watch{number};
    const dump_on_signal unused(SIGQUIT);
    const int rounds = any_size(random, 3);
    for (int round = 0; round < rounds; ++round) {
        const cancel_scope running = with_signals({}, {number});
        require(raise(number) == 0 && watch.channel().recv() == number);
        running.done().recv();
        try {
            running.throw_if_done();
            require(false);
        } catch (const signal_error& cause) {
            require(cause.number() == number);
        }
    }
    return rounds;
}

const enrolment of_cancellation{
    {"tasks", tasks},       {"limited tasks", limited_tasks},
    {"contexts", contexts}, {"timers", timers},
    {"tickers", tickers},   {"signals", signals},
};

} // namespace
} // namespace soak
