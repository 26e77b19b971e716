// The metrics that a registry has unasked: the runtime's, and the process's.
#pragma once

#include "exposition.hpp"

#include <string_view>

namespace gort::prometheus::detail {

void write_runtime_metrics(exposition& out);

/// Whether the name is one of those, or kept for a later one.
bool is_runtime_name(std::string_view name) noexcept;

} // namespace gort::prometheus::detail
