#pragma once

#include "base/atomics.hpp"

#include <iostream>

namespace gort::test {

/// Runs so many random interleavings of Model, the same ones each time. Prints one that fails.
template <class Model>
bool holds(rl::iteration_t runs) {
    std::ostream discarded(nullptr);
    rl::test_params settings;
    settings.iteration_count = runs;
    settings.progress_stream = &discarded;
    return rl::simulate<Model>(settings);
}

} // namespace gort::test
