// A stage throws: the stages before and after it end, and the caller gets the exception.
#include <gort/gort.hpp>

#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

int parse(const std::string& line) {
    if (line.find_first_not_of("0123456789") != std::string::npos) {
        throw std::invalid_argument("not a number: " + line);
    }
    return std::stoi(line);
}

int add_up(const gort::context& ctx, const std::vector<std::string>& input) {
    const gort::chan<std::string> lines;
    const gort::chan<int> numbers;
    return gort::with_tasks(ctx, [&](gort::task_group& group) {
        group.go([&](const gort::context& stop) {
            const gort::close_guard closing(lines);
            for (const std::string& line : input) lines.send(stop, line).value();
        });
        group.go([&](const gort::context& stop) {
            const gort::close_guard closing(numbers);
            for (const std::string& line : lines) numbers.send(stop, parse(line)).value();
        });
        int sum = 0;
        for (const int number : numbers) sum += number;
        return sum;
    });
}

} // namespace

int main() {
    try {
        std::cout << add_up({}, {"1", "2", "3"}) << '\n';
        std::cout << add_up({}, {"1", "two", "3", "4"}) << '\n';
    } catch (const std::exception& error) {
        std::cout << error.what() << '\n';
    }
}
