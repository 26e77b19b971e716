#include "sched/spawn.hpp"

#include "base/aligned_new.hpp"
#include "sched/dispatch.hpp"
#include "sched/runtime.hpp"

#include <gort/go.hpp>

#include <algorithm>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>

namespace gort::detail {
namespace {

[[gnu::noinline]] void add_heap_parts(goroutine& fresh, const go_options* options, bool fits) {
    try {
        if (options != nullptr) {
            check_stack_size(options->stack_size);
            fresh.size_class = size_class_of(options->stack_size);
            if (!options->name.empty())
                fresh.adopt(new goroutine_extras{std::string(options->name), {}});
        }
        if (!fits) fresh.closure = new_aligned(fresh.type->size, fresh.type->alignment);
    } catch (...) {
        discard_goroutine(&fresh);
        throw;
    }
}

} // namespace

void check_stack_size(std::size_t bytes) {
    if (bytes < min_stack_size || bytes > max_stack_size) {
        throw std::invalid_argument("gort: a stack_size of " + std::to_string(bytes) +
                                    " bytes is impossible: it must be from 16 KiB to 1 GiB");
    }
}

goroutine& new_goroutine(runtime_call& call, scheduler& owner, const closure_type& type,
                         std::source_location site) noexcept {
    goroutine* fresh = nullptr;
    if (processor* held = call.held(); held != nullptr && &held->owner == &owner) [[likely]] {
        fresh = &held->records.take(owner.records);
        if (held->next_id == held->id_limit) [[unlikely]] {
            held->next_id = owner.reserve_ids(ids_per_batch);
            held->id_limit = held->next_id + ids_per_batch;
        }
        fresh->id = held->next_id++;
    } else {
        fresh = static_cast<goroutine*>(owner.records.take(1).first);
        fresh->id = owner.reserve_ids(1);
    }
    fresh->registers.store(nullptr, relaxed);
    fresh->own_stack = nullptr;
    fresh->owner = &owner;
    fresh->needs = owner.common_needs();
    fresh->size_class = default_size_class;
    fresh->hands_over = false;
    fresh->parent_id = call.current() != nullptr ? call.current()->id : 0;
    fresh->start_site = site;
    fresh->type = &type;
    fresh->closure = fresh->small_closure.data();
    fresh->on_end = nullptr;
    return *fresh;
}

void launch(runtime_call& call, goroutine& fresh, const void* caller) noexcept {
    if (call.observed()) [[unlikely]]
        fresh.fiber.create(caller, fresh.id);
    if (observers::any()) [[unlikely]]
        trace::started(call.thread(), fresh, queue_for(call, fresh));
    enqueue(call, fresh, [&](processor& held) { held.push_fresh(fresh); });
}

void launch_on_behalf(runtime_call& call, scheduler& owner, const closure_type& type, void* subject,
                      std::source_location site) noexcept {
    goroutine& fresh = new_goroutine(call, owner, type, site);
    fresh.parent_id = 0;
    new (fresh.closure) void*(subject);
    if (call.observed()) fresh.fiber.create(nullptr, fresh.id);
    make_runnable(call, fresh, {wake_reason::timer});
}

void free_heap_parts(goroutine& one) noexcept {
    if (goroutine_extras* extras = one.extras) {
        extras->locals.clear(); // while they can still find each other
        one.adopt(nullptr);
        for (backoff waiting; inspection::is_under_way() && inspection::covers(&one);) {
            waiting.pause();
        }
        delete extras;
    }
    if (one.closure != one.small_closure.data()) delete_aligned(one.closure, one.type->alignment);
}

[[gnu::flatten]] prepared_goroutine
prepare_goroutine(const closure_type& type, const go_options* options, std::source_location site) {
    scheduler& owner = current_scheduler();
    goroutine* fresh = nullptr;
    bool fits = type.size <= sizeof fresh->small_closure && !is_over_aligned(type.alignment);
    {
        runtime_call call(mobility::stays);
        fresh = &new_goroutine(call, owner, type, site);
        // To a sanitizer, a reused record would look like memory that two goroutines race for.
        fits = fits && !call.observed();
    }
    if (options != nullptr || !fits) [[unlikely]]
        add_heap_parts(*fresh, options, fits);
    return {fresh, fresh->closure};
}

[[gnu::flatten, gnu::noinline]] void launch_goroutine(goroutine* record) noexcept {
    runtime_call call(mobility::stays);
    launch(call, *record, __builtin_return_address(0));
}

void discard_goroutine(goroutine* record) noexcept {
    free_heap_parts(*record);
    const runtime_call call(mobility::stays);
    record->owner->records.give_one(*record);
}

} // namespace gort::detail
