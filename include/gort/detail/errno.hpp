// glibc declares __errno_location() const, so a compiler may keep errno's address across a park,
// after which it is another thread's. This errno asks for the address at every use.
#pragma once

#include <cerrno>

namespace gort::detail {
int* errno_location() noexcept;
}

#undef errno
#define errno (*::gort::detail::errno_location())
