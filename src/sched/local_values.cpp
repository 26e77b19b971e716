#include "sched/local_values.hpp"

#include "sched/worker.hpp"

#include <utility>

namespace gort::detail {
namespace {

/// A thread's values. Those that its thread-local destructors make later still, such as static
/// destructors on the main thread, last as long as the process.
local_values& of_plain_thread() {
    constinit static thread_local local_values* values = nullptr;
    struct disposal {
        ~disposal() {
            values->clear();
            delete std::exchange(values, nullptr);
        }
    };
    if (values == nullptr) {
        values = new local_values;
        [[maybe_unused]] static thread_local const disposal at_exit;
    }
    return *values;
}

} // namespace

void* local_values::find_or_make(const std::shared_ptr<const local_kind>& kind) {
    if (const auto found = index_.find(kind.get()); found != index_.end()) return found->second;
    if (entries_.size() >= drop_orphans_at_) drop_orphans();
    local_value made = kind->make();
    void* const value = made.get();
    entries_.push_back({kind, kind.get(), std::move(made)});
    index_.emplace(kind.get(), value);
    return value;
}

void local_values::clear() noexcept {
    while (!entries_.empty()) {
        const entry newest = std::move(entries_.back());
        entries_.pop_back();
        index_.erase(newest.key);
    }
}

// Keeps a long-lived goroutine from growing with every short-lived local that it has used.
void local_values::drop_orphans() {
    std::vector<entry> kept;
    std::vector<entry> orphans;
    kept.reserve(entries_.size());
    orphans.reserve(entries_.size());
    for (entry& one : entries_) (one.kind.expired() ? orphans : kept).push_back(std::move(one));
    entries_ = std::move(kept);
    for (const entry& one : orphans) index_.erase(one.key);
    drop_orphans_at_ = (2 * entries_.size()) + 16;
}

void* find_local(const std::shared_ptr<const local_kind>& kind) {
    const worker* self = this_worker();
    if (self == nullptr || self->current == nullptr) return of_plain_thread().find_or_make(kind);
    goroutine& running = *self->current;
    if (running.extras == nullptr) running.adopt(new goroutine_extras);
    return running.extras->locals.find_or_make(kind);
}

} // namespace gort::detail
