#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace gort::detail::trace {

/// On the writer thread: gives `keep` the events that describe every goroutine, a block at a time.
void take_census(const std::function<void(std::span<const std::byte>)>& keep);

} // namespace gort::detail::trace
