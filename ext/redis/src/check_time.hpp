// The range of an option that is a time.
#pragma once

#include <chrono>
#include <stdexcept>
#include <string>

namespace gort::redis::detail {

/// Throws std::invalid_argument, naming the option, unless `value` is from `least` to a year.
inline void check_time(const char* name, std::chrono::milliseconds value,
                       std::chrono::milliseconds least) {
    if (value >= least && value <= std::chrono::years(1)) return;
    throw std::invalid_argument(std::string("gort::redis: ") + name + " must be from " +
                                std::to_string(least.count()) + " ms to a year");
}

} // namespace gort::redis::detail
