// Memory straight from the kernel. The scheduler never calls malloc, whose locks a goroutine that
// is not running may hold. Running out is fatal, with a report that names `purpose` and the limits.
#pragma once

#include <cstddef>

namespace gort::detail {

std::size_t page_size() noexcept;
std::size_t round_up_to_pages(std::size_t bytes) noexcept;

/// vm.max_map_count.
std::size_t mapping_limit() noexcept;

/// Zeroed pages. `flags` are added to those of a private anonymous mapping.
void* map_pages(std::size_t bytes, const char* purpose, int flags = 0, void* at = nullptr) noexcept;
/// Keeps the contents, and may move them. `pages` is null if `old_bytes` is zero.
void* resize_pages(void* pages, std::size_t old_bytes, std::size_t new_bytes,
                   const char* purpose) noexcept;
void unmap_pages(void* pages, std::size_t bytes) noexcept;

[[noreturn]] void out_of_memory(const char* purpose, std::size_t bytes, int error) noexcept;

} // namespace gort::detail
