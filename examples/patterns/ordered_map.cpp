// A function runs on several inputs at once, and its results come out in the inputs' order.
#include <gort/gort.hpp>

#include <chrono>
#include <cstddef>
#include <deque>
#include <iostream>
#include <ranges>
#include <type_traits>

namespace {

template <class Inputs, class Map, class Emit>
void map_in_order(const gort::context& ctx, const Inputs& inputs, std::size_t window, Map map,
                  Emit emit) {
    using output = std::invoke_result_t<Map, std::ranges::range_value_t<Inputs>>;
    gort::with_tasks(ctx, [&](gort::task_group& group) {
        std::deque<gort::task<output>> pending;
        for (const auto& input : inputs) {
            group.context().throw_if_done();
            pending.push_back(group.spawn([&map, input] { return map(input); }));
            if (pending.size() < window) continue;
            emit(pending.front().get());
            pending.pop_front();
        }
        for (const gort::task<output>& rest : pending) emit(rest.get());
    });
}

int slow_square(int number) {
    gort::sleep_for(std::chrono::milliseconds(8 - number));
    return number * number;
}

} // namespace

int main() {
    map_in_order({}, std::views::iota(1, 8), 4, slow_square,
                 [](int square) { std::cout << square << '\n'; });
}
