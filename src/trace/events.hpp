#pragma once

namespace gort::detail {
struct goroutine;
}

namespace gort::detail::trace {

/// Outside a call. A flight recorder may have forgotten the goroutine's start.
void name_at_exit(const goroutine& self) noexcept;

} // namespace gort::detail::trace
