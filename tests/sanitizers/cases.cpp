#include "sanitizers/cases.hpp"

#include "sched/census.hpp"

#include <gort/go.hpp>
#include <gort/wait_group.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace gort::test {
namespace {

bool passes(const sanitizer_case& one) {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) std::abort();
    const pid_t child = ::fork();
    if (child == 0) {
        ::dup2(ends[1], STDERR_FILENO);
        one.body();
        std::exit(0);
    }
    ::close(ends[1]);
    std::string said;
    std::array<char, 4096> piece;
    for (ssize_t size = 0; (size = ::read(ends[0], piece.data(), piece.size())) > 0;) {
        said.append(piece.data(), static_cast<std::size_t>(size));
    }
    ::close(ends[0]);
    int status = -1;
    ::waitpid(child, &status, 0);

    const bool passed =
        one.report.empty()
            ? status == 0 && said.empty()
            : WIFEXITED(status) && status != 0 &&
                  std::ranges::all_of(one.report, [&](auto part) { return said.contains(part); });
    std::printf("%s %s\n%s", passed ? "ok    " : "FAILED", one.name.data(),
                passed ? "" : said.c_str());
    static_cast<void>(std::fflush(stdout));
    return passed;
}

} // namespace

int run_cases(std::span<char*> arguments, const std::vector<sanitizer_case>& cases) {
    if (arguments.size() < 2) return std::ranges::count_if(cases, std::not_fn(passes)) == 0 ? 0 : 1;
    const auto named = std::ranges::find(cases, arguments[1], &sanitizer_case::name);
    if (named == cases.end()) return 2;
    named->body();
    return 0;
}

void in_turn(std::initializer_list<std::function<void()>> steps) {
    std::atomic<std::size_t> released = 0;
    wait_group group;
    for (std::size_t index = 0; const auto& step : steps) {
        group.go([&released, &step, turn = ++index] {
            while (released.load(std::memory_order_relaxed) < turn) yield();
            step();
        });
    }
    for (std::size_t held_back = steps.size(); held_back-- > 0;) {
        released.fetch_add(1, std::memory_order_relaxed);
        const auto is_settled = [held_back] {
            const detail::goroutine_census census = detail::take_census();
            return census.live - census.waiting == held_back;
        };
        // One look can miss a goroutine that another wakes just before it ends.
        for (int settled = 0; held_back != 0 && settled < 2;) {
            settled = is_settled() ? settled + 1 : 0;
            if (settled == 0) ::usleep(100);
        }
    }
}

} // namespace gort::test
