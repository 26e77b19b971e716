// What a context points to. A node keeps its parent alive, and never changes once it is shared.
#pragma once

#include <gort/context.hpp>

#include <atomic>
#include <cstddef>
#include <memory>

namespace gort::detail {

class context_node {
public:
    /// Takes a reference to `its_parent`, which may be null.
    context_node(context_node* its_parent, cancellation* its_governor, std::size_t holders = 1,
                 bool branch = false) noexcept
        : parent(its_parent), governor(its_governor), is_branch(branch), references_(holders) {
        retain(parent);
    }
    context_node(const context_node&) = delete;
    context_node& operator=(const context_node&) = delete;
    virtual ~context_node() = default;

    void add_reference() noexcept {
        // Only a branch can be at zero.
        if (references_.fetch_add(1, std::memory_order_relaxed) == 0) parent->add_reference();
    }

    /// Destroys the node if they were the last, and so on up, in a loop. Outside the runtime,
    /// unless nothing can be destroyed.
    void drop_references(std::size_t count) noexcept;

    [[nodiscard]] virtual const attachment* value_for(const void* /*key*/) const noexcept {
        return nullptr;
    }

    context_node* const parent;
    /// The node whose end is this context's: itself, an ancestor, or null if it is never done.
    cancellation* const governor;
    /// A branch is destroyed with its parent, which it keeps alive only while it has references.
    const bool is_branch;

private:
    std::atomic<std::size_t> references_;
};

inline cancellation* governor_of(const context& handle) noexcept {
    const context_node* node = context_access::of(handle);
    return node != nullptr ? node->governor : nullptr;
}

} // namespace gort::detail
