#pragma once

#include <gort/detail/errno.hpp>

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

namespace gort::detail {

/// `runner` is given a body that calls `function`. It runs that body once, anywhere, or throws.
template <class F, class Runner>
std::invoke_result_t<F> value_returned_by(F&& function, Runner runner) {
    using returned = std::invoke_result_t<F>;
    if constexpr (std::is_void_v<returned>) {
        runner([&] { std::invoke(std::forward<F>(function)); });
    } else {
        struct holder { // holds references too
            returned value;
            explicit holder(F&& source) : value(std::invoke(std::forward<F>(source))) {}
        };
        std::optional<holder> held;
        runner([&] { held.emplace(std::forward<F>(function)); });
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the runner has thrown if it is empty
        return std::forward<returned>(held->value);
    }
}

} // namespace gort::detail
