// What the test files share. This header is precompiled.
//
//     TEST_FROM_ALL(Channel, HandsOverToParkedReceiver) {
//         const chan<int> values;
//         crew partners;
//         partners.park([&] { EXPECT_EQ(values.recv(), 7); });
//         values.send(7);
//     }
//
// Any test fails if it leaves a goroutine behind. SCOPED_TRACE is per thread, and so must not be
// used on a goroutine.
#pragma once

#include <gort/gort.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

namespace gort::test {

using namespace std::chrono_literals;

/// Longer than any correct wait on a loaded machine.
inline constexpr auto hang_limit = 30s;

/// Polls `condition`. False if it still fails at the hang limit.
[[nodiscard]] bool eventually(const std::function<bool()>& condition,
                              clock::duration limit = hang_limit);

/// Goroutines that exist, and those of them that are parked.
[[nodiscard]] std::size_t live_goroutines();
[[nodiscard]] std::size_t parked_goroutines();

/// Succeeds if `text` contains every one of `parts`.
[[nodiscard]] testing::AssertionResult mentions(std::string_view text,
                                                const std::vector<std::string>& parts);

/// The message of the Error that `action` throws.
template <class Error>
[[nodiscard]] std::string message_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "(nothing was thrown)";
}

/// The error in `outcome`, or the empty code.
template <class T>
[[nodiscard]] std::error_code error_of(const result<T>& outcome) {
    return outcome ? std::error_code() : outcome.error();
}

/// The other parties of a test: goroutines, plain threads or both in turn, as the running variant
/// of a TEST_FROM_ALL says, and goroutines in any other test. Only the test's body may use it.
class crew {
public:
    using job = std::move_only_function<void()>;

    crew() = default;
    crew(const crew&) = delete;
    crew& operator=(const crew&) = delete;
    ~crew() { join(); }

    void start(job work);
    /// Starts `work`, and returns once it waits. The test fails if it ends instead.
    void park(job work);
    /// Returns once every member, and every other goroutine, waits or has ended.
    void settle();
    void join();

private:
    struct member {
        std::atomic<int> thread_id{0}; // zero until it runs
        std::atomic<bool> ended{false};
        std::thread thread;
    };

    std::list<member> members_;
    std::size_t started_ = 0;
    wait_group goroutines_;
};

inline constexpr std::size_t variant_count = 4;

/// Runs `body` as one variant of a TEST_FROM_ALL would. Call it from a plain TEST.
void run_variant(std::size_t index, const std::function<void()>& body);

void explore_or_fail(void (*body)());

/// Registers the variants of a TEST_FROM_ALL.
bool register_variants(const char* suite, const char* name, const char* file, int line,
                       void (*body)()) noexcept;

} // namespace gort::test

/// A test that runs four times: on goroutines, on plain threads, and mixed, with the body on
/// either.
#define TEST_FROM_ALL(suite, name)                                                                 \
    void suite##_##name();                                                                         \
    [[maybe_unused]] const bool suite##_##name##_registered =                                      \
        ::gort::test::register_variants(#suite, #name, __FILE__, __LINE__, &suite##_##name);       \
    void suite##_##name()

/// A test on the virtual clock, under 200 schedules.
#define TEST_SIMULATED(suite, name)                                                                \
    void suite##_##name();                                                                         \
    TEST(suite, name) {                                                                            \
        ::gort::test::explore_or_fail(&suite##_##name);                                            \
    }                                                                                              \
    void suite##_##name()
