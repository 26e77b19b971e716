// Values leave in batches: when one is full, or when its oldest value has waited long enough.
#include <gort/gort.hpp>

#include <chrono>
#include <cstddef>
#include <iostream>
#include <optional>
#include <utility>
#include <vector>

namespace {

using namespace std::chrono_literals;

template <class T, class Flush>
void batch(const gort::context& ctx, const gort::recv_chan<T>& input, std::size_t size,
           gort::interval patience, Flush flush) {
    std::vector<T> held;
    auto due = gort::clock::time_point::max();
    for (bool open = true; open;) {
        std::optional<T> next;
        const std::size_t winner =
            gort::select(gort::on_deadline(due), gort::on_recv(input, next), gort::on_done(ctx));
        open = winner == 0 || next;
        if (next) {
            if (held.empty()) due = patience.after(gort::clock::now());
            held.push_back(std::move(*next));
            if (held.size() < size) continue;
        }
        if (!held.empty()) flush(std::exchange(held, {}));
        due = gort::clock::time_point::max();
    }
}

void print(const std::vector<int>& values) {
    for (const int value : values) std::cout << value;
    std::cout << '\n';
}

} // namespace

int main() {
    const gort::chan<int> burst(7);
    for (int value = 1; value <= 7; ++value) burst.send(value);
    burst.close();
    batch<int>({}, burst, 3, 1h, print);

    const gort::chan<int> trickle(1);
    trickle.send(8);
    const gort::cancel_scope until_flushed = gort::with_cancel({});
    batch<int>(until_flushed, trickle, 3, 5ms, [&](const std::vector<int>& values) {
        print(values);
        until_flushed.cancel();
    });
}
