// Three faults, to show what gort says about each.
// Usage: hang deadlock|leak|throw
#include <gort/gort.hpp>

#include <chrono>
#include <iostream>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace {

using namespace std::chrono_literals;

struct account {
    gort::mutex lock;
    int balance = 100;
};

void transfer(account& from, account& to, int amount) {
    const std::lock_guard debit(from.lock);
    gort::sleep_for(20ms);
    const std::lock_guard credit(to.lock);
    from.balance -= amount;
    to.balance += amount;
}

// Each takes the lock that the other needs next.
void deadlock() {
    account savings;
    account cash;
    gort::wait_group group;
    group.go({.name = "withdraw"}, [&] { transfer(savings, cash, 10); });
    group.go({.name = "deposit"}, [&] { transfer(cash, savings, 20); });
    group.wait();
}

// Whoever answers after the caller has given up waits for ever, since the channel has no buffer.
void ask_briefly(gort::wait_group& working) {
    const gort::chan<int> answer;
    working.add();
    gort::go([answer, &working] {
        working.done();
        answer.send(42);
    });
    gort::select(gort::on_recv(answer), gort::otherwise());
}

void leak() {
    gort::wait_group working;
    gort::run([&working] {
        for (int request = 0; request < 100'000; ++request) ask_briefly(working);
    });
    working.wait();
    gort::dump_goroutines(std::cout);
}

void uncaught() {
    gort::wait_group group;
    group.go({.name = "parser"}, [] { std::cout << std::stoi("seven"); });
}

} // namespace

int main(int argc, char** argv) {
    const std::map<std::string_view, void (*)()> faults{
        {"deadlock", deadlock}, {"leak", leak}, {"throw", uncaught}};
    if (argc != 2 || !faults.contains(argv[1])) {
        std::cerr << "usage: hang deadlock|leak|throw\n";
        return 2;
    }
    faults.at(argv[1])();
}
