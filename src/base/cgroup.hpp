// The CPU quota that control groups put on this process.
#pragma once

#include <optional>
#include <string>

namespace gort::detail {

/// The tightest quota of the process's cgroup and its visible ancestors, in cores, rounded up. A
/// version 1 cpu controller wins over version 2. Missing or malformed files mean no limit. While
/// descriptors or memory are short, the last answer stands. `root` is put before every path.
std::optional<int> cpu_quota(const std::string& root = "") noexcept;

} // namespace gort::detail
