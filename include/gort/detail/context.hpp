// The untyped context that the library implements, and how typed things are hung on it.
#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>
#include <utility>

namespace gort::detail {

class context_node;
class cancellation;
struct context_access;

void retain(context_node* node) noexcept;
void release(context_node* node) noexcept;
void cancel(cancellation& target) noexcept;

/// An object of the program's that a context owns.
struct attachment {
    attachment() = default;
    attachment(const attachment&) = delete;
    attachment& operator=(const attachment&) = delete;
    virtual ~attachment() = default;
};

template <class T>
struct attached_value final : attachment {
    template <class... Args>
    explicit attached_value(std::in_place_t /*tag*/, Args&&... arguments)
        : value(std::forward<Args>(arguments)...) {}

    T value;
};

/// Its address stands for T. It is not const, so that no linker folds two of them into one.
template <class T>
[[gnu::visibility("default")]] inline char key_of = 0;

struct cancel_hook : attachment {
    /// Called by whoever cancels, outside the runtime; perhaps more than once, and concurrently.
    virtual void cancelled() noexcept = 0;
};

// A race detector must see the atomics of std::stop_token. So all use of it is in templates, which
// are compiled with the program: the library would inline any override that it could see.

template <class Source>
struct stop_requester final : cancel_hook {
    void cancelled() noexcept override { source.request_stop(); }

    Source source;
};

struct cancel_on_stop {
    void operator()() const noexcept { cancel(*target); }

    cancellation* target;
};

} // namespace gort::detail
