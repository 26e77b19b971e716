// Running a function as a goroutine and waiting for it.
//
//     int main() { return gort::run(serve); }
#pragma once

#include <gort/detail/returned_value.hpp>
#include <gort/go.hpp>
#include <gort/wait_group.hpp>

#include <concepts>
#include <exception>

#include <source_location>
#include <type_traits>
#include <utility>

namespace gort {

/// Returns what `function` returns, or rethrows what it throws. It is not copied.
template <std::invocable F>
std::invoke_result_t<F> run(const go_options& options, F&& function,
                            std::source_location site = std::source_location::current()) {
    return detail::value_returned_by(std::forward<F>(function), [&](const auto& call) {
        std::exception_ptr thrown;
        auto body = [&] {
            try {
                call();
            } catch (...) {
                thrown = std::current_exception();
            }
        };
        wait_group finished;
        finished.go(options, {body, site});
        finished.wait(site);
        if (thrown) std::rethrow_exception(thrown);
    });
}

template <std::invocable F>
std::invoke_result_t<F> run(F&& function,
                            std::source_location site = std::source_location::current()) {
    return run(go_options{}, std::forward<F>(function), site);
}

} // namespace gort
