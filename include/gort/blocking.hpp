// Announcing a call that will block its thread.
//
//     const auto rows = gort::blocking([&] { return database.query(text); });
#pragma once

#include <gort/detail/errno.hpp>

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>

namespace gort {
namespace detail {

void begin_blocking() noexcept;
void end_blocking() noexcept;

} // namespace detail

/// Calls `function` on the present thread. If it blocks while others wait, its processor is passed
/// on within tens of microseconds; unannounced, that takes a millisecond or two.
template <std::invocable F>
std::invoke_result_t<F> blocking(F&& function) {
    struct announcement {
        announcement() noexcept { detail::begin_blocking(); }
        ~announcement() { detail::end_blocking(); }
    } const announced;
    return std::invoke(std::forward<F>(function));
}

} // namespace gort
