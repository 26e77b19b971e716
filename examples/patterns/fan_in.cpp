// Several channels become one, which closes after the last of them.
#include <gort/gort.hpp>

#include <iostream>
#include <utility>
#include <vector>

namespace {

template <class T>
gort::recv_chan<T> merge(gort::task_group& group, std::vector<gort::recv_chan<T>> inputs) {
    const gort::chan<T> merged;
    group.go([merged, inputs = std::move(inputs)](const gort::context& stop) {
        const gort::close_guard closing(merged);
        gort::wait_group copiers; // waits before the guard closes
        for (const gort::recv_chan<T>& input : inputs) {
            copiers.go([&] {
                for (T value : input.range(stop)) {
                    if (!merged.send(stop, std::move(value))) return;
                }
            });
        }
    });
    return merged;
}

gort::recv_chan<int> count_to(gort::task_group& group, int last) {
    const gort::chan<int> numbers;
    group.go([numbers, last](const gort::context& stop) {
        const gort::close_guard closing(numbers);
        for (int number = 1; number <= last && numbers.send(stop, number);) ++number;
    });
    return numbers;
}

} // namespace

int main() {
    gort::with_tasks({}, [](gort::task_group& group) {
        int sum = 0;
        for (const int number : merge<int>(group, {count_to(group, 10), count_to(group, 100)})) {
            sum += number;
        }
        std::cout << sum << '\n';
    });
}
