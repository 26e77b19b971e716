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

/// Calls `function` on the present thread, having passed the processor on. It is only ever an
/// optimisation: unannounced, the processor is passed on a millisecond or two later.
template <std::invocable F>
std::invoke_result_t<F> blocking(F&& function) {
    struct announcement {
        announcement() noexcept { detail::begin_blocking(); }
        ~announcement() { detail::end_blocking(); }
    } const announced;
    return std::invoke(std::forward<F>(function));
}

} // namespace gort
