// Heap memory for an object whose alignment is known only at run time. The aligned operator new is
// several times slower, so it serves only where the ordinary one would not do.
#pragma once

#include <cstddef>
#include <new>

namespace gort::detail {

constexpr bool is_over_aligned(std::size_t alignment) noexcept {
    return alignment > __STDCPP_DEFAULT_NEW_ALIGNMENT__;
}

[[nodiscard]] inline void* new_aligned(std::size_t size, std::size_t alignment) {
    return is_over_aligned(alignment) ? ::operator new(size, std::align_val_t{alignment})
                                      : ::operator new(size);
}

inline void delete_aligned(void* memory, std::size_t alignment) noexcept {
    if (is_over_aligned(alignment)) {
        ::operator delete(memory, std::align_val_t{alignment});
    } else {
        ::operator delete(memory);
    }
}

} // namespace gort::detail
