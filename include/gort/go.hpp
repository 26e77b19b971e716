// Starting goroutines.
//
//     gort::go([name] { greet(name); });
//     gort::go({.name = "loader", .stack_size = 1 << 20}, load, path);
//
// What happened before go() is visible to the goroutine. An exception that leaves a goroutine ends
// the process. The runtime starts on first use.
#pragma once

#include <gort/detail/spawn.hpp>

#include <cstddef>
#include <source_location>
#include <string_view>
#include <utility>

namespace gort {

inline constexpr std::size_t min_stack_size = std::size_t{16} << 10;
inline constexpr std::size_t default_stack_size = std::size_t{256} << 10;
inline constexpr std::size_t max_stack_size = std::size_t{1} << 30;

struct go_options {
    /// Shown in reports. Copied.
    std::string_view name = {}; // NOLINT(readability-redundant-member-init): may be left out
    /// Address space, rounded up to a power of two; only the pages that are touched cost memory.
    /// Outside min_stack_size to max_stack_size, go() throws std::invalid_argument.
    std::size_t stack_size = default_stack_size;
};

/// Runs `function(arguments...)` as a new goroutine. Both are copied or moved, as std::thread does.
template <class... Args>
void go(detail::callable_with<Args...> function, Args&&... arguments) {
    function.start(nullptr, nullptr, std::forward<Args>(arguments)...);
}

template <class... Args>
void go(const go_options& options, detail::callable_with<Args...> function, Args&&... arguments) {
    function.start(&options, nullptr, std::forward<Args>(arguments)...);
}

/// Lets other runnable goroutines go first. On a plain thread, yields the thread.
void yield(std::source_location site = std::source_location::current());

} // namespace gort
