#pragma once

#include "debug/snapshot.hpp"
#include "debug/symbols.hpp"
#include "debug/text_output.hpp"

namespace gort::detail {

void print_snapshot(text_output& out, const snapshot& seen, naming style) noexcept;

} // namespace gort::detail
