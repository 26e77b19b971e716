// Marks from debuggers and signal handlers, which may interrupt a stream or a holder of any lock.
#pragma once

namespace gort::detail::trace {

/// For the writer: moves them to the shared stream.
void collect_mailed_marks() noexcept;

} // namespace gort::detail::trace
