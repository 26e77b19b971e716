#include "workloads.hpp"

#include <array>
#include <optional>

namespace bench {
namespace {

using namespace std::chrono_literals;
using gort::chan;
using gort::recv_chan;
using gort::send_chan;

void increment(const recv_chan<int64_t>& in, const send_chan<int64_t>& out) {
    for (const int64_t value : in) out.send(value + 1);
    out.close();
}

int64_t queue(int64_t n, int64_t producers, int64_t consumers, int capacity) {
    const chan<int64_t> values(capacity);
    gort::go([=] {
        in_parallel(producers, [&](int64_t) {
            for (int64_t i = 0, count = n / producers; i < count; ++i) values.send(i);
            return 0;
        });
        values.close();
    });
    return in_parallel(consumers, [&](int64_t) {
        int64_t sum = 0;
        for (const int64_t value : values) sum += value;
        return sum;
    });
}

} // namespace

int64_t ping_pong(int64_t n) {
    const chan<int64_t> ping;
    const chan<int64_t> pong;
    gort::go(increment, ping, pong);
    int64_t ball = 0;
    for (int64_t i = 0; i < n; ++i) {
        ping.send(ball);
        ball = pong.recv().value_or(0);
    }
    ping.close();
    return ball;
}

int64_t ring(int64_t n) {
    constexpr int64_t members = 500;
    const chan<int64_t> first;
    chan<int64_t> last = first;
    for (int64_t i = 0; i < members; ++i) {
        const chan<int64_t> next;
        gort::go(increment, last, next);
        last = next;
    }
    int64_t token = 0;
    for (int64_t lap = 0; lap < n / members; ++lap) {
        first.send(token);
        token = last.recv().value_or(0);
    }
    first.close();
    return token;
}

// As in Go, the generator and the filters are left running.
int64_t sieve(int64_t n) {
    chan<int64_t> numbers;
    gort::go([out = numbers] {
        for (int64_t i = 2;; ++i) out.send(i);
    });
    int64_t prime = 0;
    for (int64_t i = 0; i < n; ++i) {
        prime = numbers.recv().value_or(0);
        const chan<int64_t> filtered;
        gort::go([in = numbers, out = filtered, prime] {
            for (const int64_t value : in) {
                if (value % prime != 0) out.send(value);
            }
        });
        numbers = filtered;
    }
    return prime;
}

int64_t spsc(int64_t n) {
    return queue(n, 1, 1, 1024);
}

int64_t mpmc(int64_t n) {
    return queue(n, 4, 4, 128);
}

int64_t pipeline(int64_t n) {
    const chan<std::uint64_t> jobs(64);
    const chan<std::uint64_t> results(64);
    gort::go([jobs, n] {
        for (int64_t i = 0; i < n; ++i) jobs.send(static_cast<std::uint64_t>(i) + 1);
        jobs.close();
    });
    gort::wait_group workers;
    for (int worker = 0; worker < 8; ++worker) {
        workers.go([jobs, results] {
            for (std::uint64_t x : jobs) {
                for (int round = 0; round < 200; ++round) {
                    x ^= x << 13;
                    x ^= x >> 7;
                    x ^= x << 17;
                }
                results.send(x);
            }
        });
    }
    gort::go([&workers, results] {
        workers.wait();
        results.close();
    });
    int64_t sum = 0;
    for (const std::uint64_t x : results) sum += static_cast<int64_t>(x & 0xffff);
    return sum;
}

int64_t select_four(int64_t n) {
    std::array<recv_chan<int64_t>, 4> sources;
    for (auto& source : sources) {
        const chan<int64_t> values(16);
        source = values;
        gort::go([values, n] {
            for (int64_t i = 0; i < n / 4; ++i) values.send(i);
        });
    }
    int64_t sum = 0;
    const auto add = [&sum](std::optional<int64_t> value) { sum += value.value_or(0); };
    for (int64_t i = 0; i < n / 4 * 4; ++i) {
        gort::select(gort::on_recv(sources[0], add), gort::on_recv(sources[1], add),
                     gort::on_recv(sources[2], add), gort::on_recv(sources[3], add));
    }
    return sum;
}

int64_t select_timeout(int64_t n) {
    const chan<int64_t> requests;
    const chan<int64_t> replies;
    gort::go(increment, requests, replies);
    int64_t value = 0;
    for (int64_t i = 0; i < n; ++i) {
        requests.send(value);
        gort::select(gort::on_recv(
                         replies, [&](std::optional<int64_t> reply) { value = reply.value_or(0); }),
                     gort::on_timeout(1min, [] { fail("timed out"); }));
    }
    requests.close();
    return value;
}

} // namespace bench
