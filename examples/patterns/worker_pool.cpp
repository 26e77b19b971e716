// A fixed number of workers, each with state of its own, share one queue of jobs.
#include <gort/gort.hpp>

#include <iostream>
#include <numeric>
#include <vector>

namespace {

long sum_of_squares(const gort::context& ctx, int count) {
    const gort::chan<long> jobs;
    std::vector<long> subtotals(4);
    gort::with_tasks(ctx, [&](gort::task_group& group) {
        for (long& subtotal : subtotals) {
            group.go([&](const gort::context& stop) {
                for (const long job : jobs.range(stop)) subtotal += job * job;
                stop.throw_if_done();
            });
        }
        const gort::close_guard closing(jobs);
        for (long job = 1; job <= count; ++job) {
            if (!jobs.send(group.context(), job)) break;
        }
    });
    return std::reduce(subtotals.begin(), subtotals.end());
}

} // namespace

int main() {
    std::cout << sum_of_squares({}, 1000) << '\n';
}
