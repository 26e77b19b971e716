// Profiles in the format of pprof.
//
//     gort::profiler running(gort::profile_kind::processor_time);
//     work();
//     gort::pprof::save(running.stop(), "cpu.pprof"); // go tool pprof -top cpu.pprof
#pragma once

#include <gort/profile.hpp>

#include <string>

namespace gort::pprof {

/// A gzipped protocol buffer. It holds functions, files and lines, so a reader needs no copy of the
/// program. `taken` is from this process, whose modules are described along with it.
[[nodiscard]] std::string encode(const profile& taken);

/// Writes that to a file. Throws std::system_error if it cannot.
void save(const profile& taken, const std::string& path);

} // namespace gort::pprof
