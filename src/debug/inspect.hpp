#pragma once

#include "stack/call_trace.hpp"

#include <functional>

namespace gort::detail {

class scheduler;

/// Calls `body` as the one inspector, who alone may take snapshots and look up symbols. It runs on
/// a large stack, and must not wait in gort. It is given the caller's scheduler, which may be null,
/// and the caller's trace. Throws what `body` throws, or std::bad_alloc.
void inspect(const std::function<void(scheduler*, const call_trace&)>& body);

} // namespace gort::detail
