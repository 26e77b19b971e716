#include <gort/hooks.hpp>

#include "base/immortal.hpp"
#include "sched/goroutine.hpp"
#include "sched/trace_seam.hpp"
#include "trace/events.hpp"

#include <gort/shared_mutex.hpp>

#include <mutex>
#include <ranges>
#include <shared_mutex>
#include <vector>

namespace gort {
namespace detail::trace {
namespace {

struct hook_list {
    shared_mutex lock;
    std::vector<const goroutine_hooks::functions*> members;
};

constinit immortal<hook_list> registered;

goroutine_info info_of(const goroutine& one) noexcept {
    return {one.id, one.parent_id,
            one.extras != nullptr ? std::string_view(one.extras->name) : std::string_view(),
            one.start_site};
}

bool are_hooks_for(const goroutine& one) noexcept {
    return observers::has(observers::hooks) && (one.needs & switch_needs::driver) == 0;
}

} // namespace

void before_closure(const goroutine& self) {
    if (!are_hooks_for(self)) return;
    const std::shared_lock reading(registered.instance.lock);
    for (const auto* hooks : registered.instance.members) {
        if (hooks->on_start) hooks->on_start(info_of(self));
    }
}

void after_closure(const goroutine& self) {
    if (are_hooks_for(self)) {
        const std::shared_lock reading(registered.instance.lock);
        for (const auto* hooks : registered.instance.members | std::views::reverse) {
            if (hooks->on_exit) hooks->on_exit(info_of(self));
        }
    }
    name_at_exit(self);
}

} // namespace detail::trace

goroutine_hooks::goroutine_hooks(functions to_call) : functions_(std::move(to_call)) {
    auto& list = detail::trace::registered.instance;
    const std::lock_guard writing(list.lock);
    list.members.push_back(&functions_);
    detail::observers::add(detail::observers::hooks);
}

goroutine_hooks::~goroutine_hooks() {
    auto& list = detail::trace::registered.instance;
    const std::lock_guard writing(list.lock);
    std::erase(list.members, &functions_);
    if (!list.members.empty()) return;
    list.members.shrink_to_fit();
    detail::observers::remove(detail::observers::hooks);
}

} // namespace gort
