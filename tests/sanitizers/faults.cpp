// Faults planted inside goroutines, for AddressSanitizer, LeakSanitizer, UBSan and Valgrind.
#include "sanitizers/cases.hpp"

#include <gort/chan.hpp>
#include <gort/debug.hpp>
#include <gort/run.hpp>
#include <gort/sleep.hpp>

#include <array>
#include <chrono>
#include <limits>
#include <memory>
#include <sstream>

// GCC's AddressSanitizer has this off unless asked, and Clang's on.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __asan_default_options() {
    return "detect_stack_use_after_return=1";
}

namespace gort::test {
namespace {

using namespace std::chrono_literals;

int* volatile escaped = nullptr;
volatile int unknown = 4;

void use_after_free() {
    escaped = new int;
    delete escaped;
    sleep_for(1ms);
    *escaped = 1;
}

void overrun_local() {
    std::array<int, 4> local{};
    escaped = local.data();
    sleep_for(1ms);
    escaped[unknown] = 1;
}

[[gnu::noinline]] void keep(int* address) {
    escaped = address;
}

[[gnu::noinline]] void lend_local() {
    int local = 0;
    keep(&local);
}

void use_after_return() {
    lend_local();
    run([] { *escaped = 1; });
}

void leak() {
    for (int i = 0; i < 10; ++i) { // a register may still hold the last
        escaped = new int;
        sleep_for(10us);
    }
    escaped = nullptr;
}

void overflow_integer() {
    sleep_for(1ms);
    unknown = unknown * std::numeric_limits<int>::max();
}

/// The only pointer is in a local whose address is taken, which may be moved to a fake stack.
void hold_while_parked() {
    const chan<std::unique_ptr<int>*> holding;
    for (int i = 0; i < 10; ++i) {
        go({.name = "a name too long to be stored in place"}, [holding] {
            auto held = std::make_unique<int>();
            holding.send(&held);
            sleep_for(1h);
        });
        holding.recv();
    }
    sleep_for(10ms);
}

} // namespace
} // namespace gort::test

int main(int argc, char** argv) {
    using namespace gort::test;
    using gort::run;
    return run_cases(
        {argv, static_cast<std::size_t>(argc)},
        {{"use_after_free", {"heap-use-after-free", "use_after_free"}, [] { run(use_after_free); }},
         {"overrun_local", {"stack-buffer-overflow", "overrun_local"}, [] { run(overrun_local); }},
         {"use_after_return",
          {"stack-use-after-return", "use_after_return"},
          [] { run(use_after_return); }},
         {"leak", {"detected memory leaks", "leak"}, [] { run(leak); }},
         {"overflow_integer", {"signed integer overflow"}, [] { run(overflow_integer); }},
         {"hold_while_parked", {}, hold_while_parked},
         {"dump", {}, [] {
              hold_while_parked();
              std::ostringstream text;
              run([&] { gort::dump_goroutines(text); });
          }}});
}
