#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gort::pprof::detail {

/// A range of the process's memory that holds the code of a file.
struct code_segment {
    std::uintptr_t start;
    std::uintptr_t end;
    std::uint64_t file_offset;
    std::string path;
    std::string build_id; // in hexadecimal, or empty
};

/// The program's own come first.
std::vector<code_segment> loaded_code();

} // namespace gort::pprof::detail
