// Programs about which a sanitizer must say something, or nothing.
// Usage: PROGRAM checks each case in a process of its own; PROGRAM NAME just runs one.
#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

namespace gort::test {

struct sanitizer_case {
    std::string_view name;
    std::vector<std::string_view> report; // its parts; none if the program is correct
    void (*body)();
};

int run_cases(std::span<char*> arguments, const std::vector<sanitizer_case>& cases);

/// Runs each step as a goroutine, once the earlier ones have ended or parked. The race detector
/// learns of no order between them.
void in_turn(std::initializer_list<std::function<void()>> steps);

} // namespace gort::test
