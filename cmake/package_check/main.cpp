#include <gort/gort.hpp>

int main() {
    const gort::chan<int> squares(16);
    gort::wait_group producer;
    producer.go([squares] {
        const gort::close_guard closing(squares);
        for (int i = 0; i < 10; ++i) squares.send(i * i);
    });
    int sum = 0;
    for (const int square : squares) sum += square;
    return sum == 285 ? 0 : 1;
}
