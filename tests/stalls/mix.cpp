// Hogs that allocate, blocking calls, std::mutex, pins, channel traffic and set_procs, all at once.
// Fails if a value is lost, a call is interrupted, or any party makes no progress.
// Usage: gort-stall-mix SECONDS
#include <gort/gort.hpp>

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;

void require(bool condition, const char* claim) {
    if (condition) return;
    static_cast<void>(std::fprintf(stderr, "not true: %s\n", claim));
    std::abort();
}

void allocate_for_a_while(std::minstd_rand& random, unsigned times) {
    std::vector<std::string> kept(64);
    for (; times != 0; --times) kept[random() % kept.size()] = std::string(random() % 5000, 'x');
}

class mix {
public:
    mix() {
        add(4, [](auto& random) { allocate_for_a_while(random, 300'000); });
        add(6, [](auto& random) {
            allocate_for_a_while(random, 2000);
            const timespec nap{0, static_cast<long>(random() % 3'000'000)};
            require(::nanosleep(&nap, nullptr) == 0, "nanosleep is not interrupted");
            require(gort::blocking([] { return ::poll(nullptr, 0, 1); }) == 0, "nor is poll");
        });
        add(4, [this](auto& random) { use_the_lock(random); });
        add(4, [this](auto& random) { send(random); });
        add(1, [this](auto& random) {
            const gort::pin_thread pin;
            const int thread = ::gettid();
            send(random);
            require(::gettid() == thread, "a pinned goroutine stays");
        });
        add(1, [usual = gort::procs()](auto& random) {
            gort::set_procs(random() % 2 == 0 ? usual : 1 + static_cast<int>(random() % 6));
            gort::sleep_for(20ms);
        });
        for (int i = 0; i < 3; ++i) {
            receivers_.go([this] {
                for (const std::string& text : texts_) received_ += std::stoull(text);
            });
        }
    }

    /// Returns once every party has made another round. A stall runs into the test's time limit.
    void await_progress() const {
        for (const auto& rounds : rounds_) {
            for (const long before = rounds; rounds == before;) std::this_thread::sleep_for(5ms);
        }
    }

    void finish() {
        stop_ = true;
        parties_.wait();
        texts_.close();
        receivers_.wait();
        require(sent_ == received_, "all that was sent is received");
        require(under_lock_ == lockings_, "the mutex excludes");
        std::printf("sent a sum of %llu; locked %ld times\n", sent_.load(), under_lock_);
    }

private:
    void add(int copies, const std::function<void(std::minstd_rand&)>& round) {
        for (; copies != 0; --copies) {
            auto& rounds = rounds_.emplace_back();
            parties_.go([this, round, &rounds, seed = rounds_.size()] {
                for (std::minstd_rand random(seed); !stop_; ++rounds) round(random);
            });
        }
    }

    void use_the_lock(std::minstd_rand& random) {
        {
            const std::lock_guard hold(lock_);
            const long before = under_lock_;
            allocate_for_a_while(random, 3000);
            if (random() % 4 == 0) gort::sleep_for(50us);
            under_lock_ = before + 1;
        }
        ++lockings_;
        gort::sleep_for(20ms); // std::mutex is not fair
    }

    void send(std::minstd_rand& random) {
        const auto value = random();
        const std::string text = std::string(40, '0') + std::to_string(value);
        if (value % 64 == 0) {
            gort::run([&] { texts_.send(text); });
        } else if (gort::select(gort::on_send(texts_, text), gort::on_timeout(100us)) != 0) {
            return;
        }
        sent_ += value;
    }

    std::atomic<bool> stop_{false};
    std::deque<std::atomic<long>> rounds_;
    gort::chan<std::string> texts_{4};
    std::atomic<unsigned long long> sent_{0};
    std::atomic<unsigned long long> received_{0};
    std::mutex lock_;
    long under_lock_ = 0;
    std::atomic<long> lockings_{0};
    gort::wait_group parties_;
    gort::wait_group receivers_;
};

} // namespace

int main(int argc, char** argv) { // NOLINT(bugprone-exception-escape): that fails the test too
    require(argc == 2, "a number of seconds is given");
    const auto end = gort::clock::now() + std::chrono::seconds(std::stoi(argv[1]));
    mix everything;
    while (gort::clock::now() < end) everything.await_progress();
    everything.finish();
    gort::shutdown();
}
