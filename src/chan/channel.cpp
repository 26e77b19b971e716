// Making, sharing and destroying channels.
#include "chan/channel.hpp"

#include "base/report.hpp"
#include "chan/race_edges.hpp"
#include "sched/border.hpp"
#include "sched/reference_count.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>

namespace gort::detail {
namespace {

constexpr std::size_t word_size = sizeof(std::uint64_t);
constexpr auto largest_size = static_cast<std::size_t>(std::numeric_limits<std::ptrdiff_t>::max());

[[noreturn]] void throw_too_large(std::size_t capacity, const element_type& type) {
    throw std::length_error("gort: a channel capacity of " + std::to_string(capacity) +
                            " is too large: there is no memory for so many elements of " +
                            std::to_string(type.size) + " bytes");
}

/// A sanitizer checks the moves that happen outside gort.
element_kind kind_for(const element_type& type) noexcept {
    const bool plain = type.kind == element_kind::object && type.moves_plainly &&
                       type.alignment <= cache_line && !sanitizers::any();
    return plain ? element_kind::plain : type.kind;
}

/// Null if there is no memory. Aligned by hand, since aligned allocation is several times slower.
channel* allocate(const element_type& type, std::size_t ring_size) noexcept {
    const std::size_t slack = cache_line - __STDCPP_DEFAULT_NEW_ALIGNMENT__;
    void* allocation = std::malloc(sizeof(channel) + slack +
                                   std::max(ring_size, word_size)); // NOLINT(*-no-malloc)
    if (allocation == nullptr) return nullptr;
    const std::size_t padding = -reinterpret_cast<std::uintptr_t>(allocation) % cache_line;
    auto* made = new (static_cast<std::byte*>(allocation) + padding) channel;
    made->allocation = allocation;
    made->type = &type;
    made->kind = kind_for(type);
    made->made_in = current_run();
    return made;
}

void destroy_objects(channel& dead) noexcept {
    for (; dead.count != 0; dead.pop_slot()) {
        void* cell = from_bytes<void*>(dead.head_slot());
        dead.type->destroy(cell);
        spare_cells::let_go(*dead.type, cell);
    }
    dead.spares.clear(*dead.type);
}

void destroy(channel& dead) noexcept {
    if (dead.is_fed) std::destroy_at(dead.feed);
    if (dead.kind == element_kind::object) destroy_objects(dead);
    for (; dead.kind == element_kind::plain && dead.count != 0; dead.pop_slot()) {
        dead.type->destroy(dead.head_slot());
    }
    std::free(dead.allocation); // NOLINT(*-no-malloc)
}

} // namespace

channel* make_channel(const element_type& type, std::size_t capacity, std::source_location site) {
    const bool traced = observers::any() && trace::begin_if_wanted();
    std::size_t stride = type.size == 0 ? 0 : word_size;
    if (type.kind == element_kind::bytes || kind_for(type) == element_kind::plain)
        stride = type.size;
    std::size_t ring_size = 0;
    if (capacity > largest_size || __builtin_mul_overflow(capacity, stride, &ring_size) ||
        ring_size > largest_size / 2 || stride > std::numeric_limits<std::uint32_t>::max()) {
        throw_too_large(capacity, type);
    }
    const std::size_t table_size =
        sanitizers::detects_races() ? race_edges::table_size(capacity, stride) : 0;
    channel* made = allocate(type, ring_size + table_size);
    if (made == nullptr && ring_size == 0) throw std::bad_alloc();
    if (made == nullptr) throw_too_large(capacity, type);
    made->stride = static_cast<std::uint32_t>(stride);
    made->capacity = capacity;
    if (table_size != 0) std::memset(made->ring() + ring_size, 0, table_size);
    if (traced) trace::channel_made(made, capacity, site);
    return made;
}

channel& make_fed_channel(const element_type& type, std::size_t feed_size) {
    channel* made = allocate(type, feed_size);
    if (made == nullptr) throw std::bad_alloc();
    if (observers::any()) trace::channel_made(made, 0, {});
    return *made;
}

void retain(channel* target) noexcept {
    if (target != nullptr) target->references.fetch_add(1, relaxed);
}

void release(channel* target) noexcept {
    if (!drop_last_unobserved(target->references)) return;
    if (!sanitizers::detects_races()) [[likely]]
        return destroy(*target);
    // Dropping a handle orders nothing for the program, so what follows from it goes unchecked.
    const sanitizers::unchecked_scope unchecked;
    race_edges::clear_table(*target);
    destroy(*target);
}

std::size_t size_of(channel* target) noexcept {
    if (target == nullptr) return 0;
    const runtime_call call(mobility::stays);
    const std::lock_guard hold(target->lock);
    return target->count;
}

std::size_t capacity_of(const channel* target) noexcept {
    return target != nullptr ? target->capacity : 0;
}

void observe_use(runtime_call& call, const channel& target, const char* action,
                 std::source_location site) noexcept {
    check_border(call, target.made_in,
                 target.is_fed ? "a timer from outside the simulation"
                               : "a channel from outside the simulation",
                 site);
    if (action != nullptr) call.note(action, site);
}

void throw_send_on_closed() {
    throw closed_error("gort: send on a closed channel");
}

void throw_close_of_closed() {
    throw closed_error("gort: close of a closed channel");
}

void throw_negative_capacity(std::intmax_t capacity) {
    throw std::invalid_argument("gort: a channel capacity cannot be negative, and this is " +
                                std::to_string(capacity));
}

} // namespace gort::detail
