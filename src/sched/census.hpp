#pragma once

#include <cstddef>

namespace gort::detail {

struct goroutine_census {
    std::size_t live = 0;
    std::size_t waiting = 0;
};

/// Counts the goroutines of the caller's scheduler, without stopping them.
goroutine_census take_census();

} // namespace gort::detail
