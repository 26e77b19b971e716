// Functions whose names a stack must show.
#pragma once

#include <functional>

namespace landmark {

[[gnu::noinline]] inline void inner(const std::function<void()>& body) {
    body();
    asm volatile("nop"); // no tail call
}

[[gnu::noinline]] inline void outer(const std::function<void()>& body) {
    inner(body);
    asm volatile("nop; nop");
}

/// Its frame is as large as outer's.
[[gnu::noinline]] inline void other(const std::function<void()>& body) {
    inner(body);
    asm volatile("nop; nop; nop");
}

} // namespace landmark
