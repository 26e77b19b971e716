// Deterministic simulation: unchanged gort code, on a virtual clock, with every choice of the
// scheduler drawn from a seed.
//
//     gort::simulate([] { gort::sleep_for(24h); });                    // takes microseconds
//     if (const auto bug = gort::explore({.runs = 1000}, transfer_test)) FAIL() << bug->report;
//
// The function runs as a goroutine, and all that it starts stays in the simulation. It must make
// its own channels, contexts and timers, and must not hold a std::mutex across a call of gort.
#pragma once

#include <gort/detail/returned_value.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <source_location>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace gort {

enum class failure_kind : std::uint8_t {
    exception,  // one left a goroutine
    deadlock,   // nothing can run, and the function has not returned
    leak,       // it has returned, and a goroutine is still blocked
    step_limit, // the run is too long, and perhaps endless
    outside,    // it touched something that is not simulated
    check,      // explore_options::has_failed said so
};

struct failure {
    /// simulate({.seed = seed}, f) makes the same run.
    std::uint64_t seed = 0;
    /// The cause, the goroutines and their waits, the last steps, and how to replay.
    std::string report;
    failure_kind kind = failure_kind::exception;
    std::exception_ptr exception;
    /// How many runs were made, this one included.
    std::size_t runs = 1;
};

std::ostream& operator<<(std::ostream& out, const failure& found);

class simulation_error : public std::runtime_error {
public:
    explicit simulation_error(failure found);
    [[nodiscard]] const failure& cause() const noexcept { return *cause_; }

private:
    std::shared_ptr<const failure> cause_;
};

struct simulate_options {
    /// By default GORT_SEED, or else a fixed one.
    std::optional<std::uint64_t> seed = std::nullopt;
    /// A call of gort is about two steps.
    std::uint64_t max_steps = 100'000'000;
};

struct explore_options {
    std::size_t runs = 1000;
    /// That of the first run, from which the others' follow. GORT_SEED overrides it.
    std::optional<std::uint64_t> seed = std::nullopt;
    std::uint64_t max_steps = 1'000'000;
    /// Asked after each run, for checks that do not throw: testing::Test::HasFailure.
    std::function<bool()> has_failed = nullptr;
};

namespace detail {
void simulate(const simulate_options& options, const std::function<void()>& body,
              std::source_location site);
}

/// Runs `function` once, until every goroutine has ended, and returns what it returned. Throws
/// simulation_error if the run fails, std::invalid_argument if GORT_SEED is malformed, and
/// std::logic_error inside another simulation.
template <std::invocable F>
std::invoke_result_t<F> simulate(const simulate_options& options, F&& function,
                                 std::source_location site = std::source_location::current()) {
    return detail::value_returned_by(std::forward<F>(function), [&](const auto& body) {
        detail::simulate(options, std::cref(body), site);
    });
}

template <std::invocable F>
std::invoke_result_t<F> simulate(F&& function,
                                 std::source_location site = std::source_location::current()) {
    return simulate({}, std::forward<F>(function), site);
}

/// Runs `function` under one schedule after another, and returns the first failure.
[[nodiscard]] std::optional<failure>
explore(const explore_options& options, const std::function<void()>& function,
        std::source_location site = std::source_location::current());

[[nodiscard]] inline std::optional<failure>
explore(const std::function<void()>& function,
        std::source_location site = std::source_location::current()) {
    return explore({}, function, site);
}

/// Returns once every other goroutine of the simulation is blocked or has ended, with the clock
/// unmoved. What they did is then visible. Throws std::logic_error outside a simulation, or if
/// another goroutine is in this call.
void wait_until_blocked(std::source_location site = std::source_location::current());

[[nodiscard]] bool in_simulation() noexcept;

} // namespace gort
