// Turns addresses into functions, files and lines. The only file that knows libbacktrace.
#pragma once

#include "debug/text_output.hpp"
#include "stack/call_trace.hpp"

#include <cstdint>
#include <functional>
#include <string_view>

namespace gort::detail {

/// Demangling calls malloc.
enum class naming : std::uint8_t { demangled, raw };

struct source_frame {
    std::string_view function; // demangled; each is empty if unknown
    std::string_view file;
    int line;
    bool is_plumbing; // print_trace() would leave it out
};

// One thread at a time may call these.

/// Removes the innermost calls, as far as print_trace() would leave them out.
void drop_inner_plumbing(call_trace& trace) noexcept;

/// Prints the program's own frames, without gort's and those that only pass a call on.
void print_trace(text_output& out, const call_trace& trace, naming style) noexcept;

/// Visits the functions that were inlined at `address`, innermost first, and then their holder.
void for_each_frame(std::uintptr_t address, const std::function<void(const source_frame&)>& visit);

/// Whether code that stopped at `address` may hold a lock of malloc's.
bool may_be_inside_malloc(std::uintptr_t address) noexcept;

} // namespace gort::detail
