// Short uses of gort, each of which checks its own totals, and what they have in common.
#pragma once

#include <gort/gort.hpp>

#include <chrono>
#include <cstdint>
#include <expected>
#include <functional>
#include <initializer_list>
#include <random>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

namespace soak {

using namespace gort;
using namespace std::chrono_literals;

using dice = std::minstd_rand;
using count = std::int64_t;

inline constexpr bool is_sanitized = GORT_SOAK_SANITIZED;

/// In place of every timeout that is not meant to pass.
inline constexpr std::chrono::seconds hang_limit = is_sanitized ? 400s : 100s;

struct episode {
    const char* name;
    /// Returns how many things it counted, and leaves nothing behind. It runs on a goroutine or a
    /// plain thread, beside any others.
    count (*run)(dice& random);
    /// It takes one in so many of its turns, so that a slow one does not crowd out the rest.
    int rarity = 1;
    /// It skips its turn unless it can hold this.
    mutex* needs = nullptr;
};

/// A file defines one of these to join the mix.
struct enrolment {
    enrolment(std::initializer_list<episode> added);
};
const std::vector<episode>& episodes();

/// For episodes that observe: a process has one trace, one flight recorder and one of each
/// profiler.
inline constinit mutex instruments;

/// Ends the process with a report.
[[noreturn]] void fail(std::string_view cause,
                       std::source_location site = std::source_location::current());

void require(bool condition, std::source_location site = std::source_location::current());

/// The value of a call that must succeed.
template <class T, class Error>
T got(std::expected<T, Error> outcome,
      std::source_location site = std::source_location::current()) {
    if (!outcome) fail(outcome.error().message(), site);
    if constexpr (!std::is_void_v<T>) return *std::move(outcome);
}

template <class T, class Error, class Code>
void require_error(const std::expected<T, Error>& outcome, Code expected,
                   std::source_location site = std::source_location::current()) {
    if (outcome) fail("this should have failed", site);
    if (outcome.error() != expected) fail(outcome.error().message(), site);
}

/// Repeats `attempt` for as long as it only runs out of time.
template <class Attempt>
auto persist(const Attempt& attempt, std::source_location site = std::source_location::current()) {
    for (;;) {
        auto outcome = attempt();
        if (outcome || outcome.error() != errc::deadline_exceeded)
            return got(std::move(outcome), site);
    }
}

/// Calls `work` on so many goroutines, each with its index and dice of its own, and waits for them.
void in_parallel(dice& random, int goroutines, const std::function<void(int, dice&)>& work);

/// From zero, and below `sides`.
int roll(dice& random, int sides);

/// From one, over several orders of magnitude, since long runs reach the biased paths and short
/// ones the ends.
int any_size(dice& random, int largest_log2);

std::chrono::microseconds a_moment(dice& random);

/// Done in a moment. Its parent lasts as long as the process, so whatever stays attached shows.
cancel_scope briefly(dice& random);

/// The first `size` of a mebibyte of random letters.
std::string_view letters(int size);

/// A name that nothing else on this machine has.
std::string unique_name();

/// A file in memory.
class scratch_file {
public:
    scratch_file();
    scratch_file(const scratch_file&) = delete;
    scratch_file& operator=(const scratch_file&) = delete;
    ~scratch_file();

    [[nodiscard]] int descriptor() const { return descriptor_; }
    [[nodiscard]] std::string path() const;
    [[nodiscard]] std::string contents() const;

private:
    int descriptor_;
};

std::string contents_of(const std::string& path);

} // namespace soak
