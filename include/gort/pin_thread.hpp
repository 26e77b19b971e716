// Keeping a goroutine on one thread, for thread-locals and for locks that belong to a thread.
//
//     gort::pin_thread pin;
//     std::lock_guard hold(recursive_mutex);
//     requests.recv();               // returns on the same thread
#pragma once

#include <gort/detail/errno.hpp>

namespace gort {
namespace detail {
struct goroutine;
}

/// While one lives, the goroutine that made it runs on one thread, and no other goroutine does.
/// Pins nest, and do nothing on a plain thread. Only that goroutine may destroy it; if it ends
/// without doing so, its thread ends too.
class [[nodiscard]] pin_thread {
public:
    pin_thread() noexcept;
    pin_thread(const pin_thread&) = delete;
    pin_thread& operator=(const pin_thread&) = delete;
    ~pin_thread();

private:
    detail::goroutine* pinned_ = nullptr;
};

} // namespace gort
