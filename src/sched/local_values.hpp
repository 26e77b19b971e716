#pragma once

#include <gort/local.hpp>

#include <cstddef>
#include <memory>
#include <unordered_map>
#include <vector>

namespace gort::detail {

/// What one goroutine or thread has in its local<T> objects. The values' constructors and
/// destructors may use other locals.
class local_values {
public:
    local_values() = default;
    local_values(const local_values&) = delete;
    local_values& operator=(const local_values&) = delete;
    ~local_values() { clear(); }

    void* find_or_make(const std::shared_ptr<const local_kind>& kind);
    /// Destroys the values, newest first.
    void clear() noexcept;

private:
    struct entry {
        // Also keeps the address from being reused, as the kind comes from make_shared.
        std::weak_ptr<const local_kind> kind;
        const local_kind* key;
        local_value value;
    };

    void drop_orphans();

    std::vector<entry> entries_; // oldest first
    std::unordered_map<const local_kind*, void*> index_;
    std::size_t drop_orphans_at_ = 16;
};

} // namespace gort::detail
