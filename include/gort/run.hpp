// Running a function as a goroutine and waiting for it.
//
//     int main() { return gort::run(serve); }
#pragma once

#include <gort/go.hpp>
#include <gort/wait_group.hpp>

#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

namespace gort {

/// Returns what `function` returns, or rethrows what it throws. It is not copied.
template <std::invocable F>
std::invoke_result_t<F> run(const go_options& options, F&& function,
                            std::source_location site = std::source_location::current()) {
    using returned = std::invoke_result_t<F>;
    if constexpr (std::is_void_v<returned>) {
        std::exception_ptr failure;
        auto body = [&] {
            try {
                std::invoke(std::forward<F>(function));
            } catch (...) {
                failure = std::current_exception();
            }
        };
        wait_group finished;
        finished.go(options, {body, site});
        finished.wait(site);
        if (failure) std::rethrow_exception(failure);
    } else {
        struct holder { // holds references too
            returned value;
            explicit holder(F&& source) : value(std::invoke(std::forward<F>(source))) {}
        };
        std::optional<holder> held;
        run(options, [&] { held.emplace(std::forward<F>(function)); }, site);
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access): run() has thrown if it is empty
        return std::forward<returned>(held->value);
    }
}

template <std::invocable F>
std::invoke_result_t<F> run(F&& function,
                            std::source_location site = std::source_location::current()) {
    return run(go_options{}, std::forward<F>(function), site);
}

} // namespace gort
