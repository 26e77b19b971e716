// The writer thread, which runs while anything records.
//
// All work on the recorder is done on that thread: it cannot be suspended, it takes no signal, and
// it needs no lock against itself.
#pragma once

#include "trace/recorder.hpp"

#include <functional>

namespace gort::detail::trace {

using writer_job = std::function<void(recorder&)>;

/// Runs `work` on the thread, which it starts if need be, and passes on what that throws.
void on_writer_thread(const writer_job& work);

[[nodiscard]] bool writer_was_used() noexcept;

} // namespace gort::detail::trace
