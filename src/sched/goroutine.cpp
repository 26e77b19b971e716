#include "sched/goroutine.hpp"

#include "base/pages.hpp"

#include <sys/mman.h>

#include <cinttypes>
#include <cstdio>
#include <ranges>

namespace gort::detail {
namespace {

struct goroutine_slab : slab {
    std::array<goroutine, 255> records;
};

static_assert(sizeof(goroutine_slab) <= std::size_t{64} << 10);

} // namespace

const char* state_name(goroutine_state state) noexcept {
    static constexpr std::array names{"free",      "runnable",     "chan_send", "chan_recv",
                                      "nil_chan",  "select",       "sleep",     "wait_group",
                                      "mutex",     "shared_mutex", "condition", "once",
                                      "semaphore", "singleflight", "task",      "network"};
    static_assert(names.size() == goroutine_state_count);
    return names[static_cast<std::size_t>(state)];
}

const char* wait_text(goroutine_state reason) noexcept {
    switch (reason) {
    case goroutine_state::free:
    case goroutine_state::runnable:
        break;
    case goroutine_state::chan_send:
        return "a channel send";
    case goroutine_state::chan_recv:
        return "a channel receive";
    case goroutine_state::nil_chan:
        return "a nil channel";
    case goroutine_state::select:
        return "a select";
    case goroutine_state::sleep:
        return "a sleep";
    case goroutine_state::wait_group:
        return "a wait_group";
    case goroutine_state::mutex:
        return "a mutex";
    case goroutine_state::shared_mutex:
        return "a shared_mutex";
    case goroutine_state::condition:
        return "a condition_variable";
    case goroutine_state::once:
        return "a once";
    case goroutine_state::semaphore:
        return "a semaphore";
    case goroutine_state::singleflight:
        return "a singleflight";
    case goroutine_state::task:
        return "a task";
    case goroutine_state::network:
        return "the network";
    }
    return "nothing";
}

std::span<goroutine> goroutine_pool::records_of(slab& home) noexcept {
    return static_cast<goroutine_slab&>(home).records;
}

void* goroutine_pool::map_region(std::size_t bytes) noexcept {
    return map_pages(bytes, "goroutines", MAP_POPULATE);
}

slab& goroutine_pool::map_slab(bool /*growing*/) noexcept {
    const std::size_t bytes = round_up_to_pages(sizeof(goroutine_slab));
    auto* fresh = new (carve(bytes)) goroutine_slab;
    fresh->bytes = bytes;
    fresh->capacity = static_cast<std::uint32_t>(fresh->records.size());
    for (goroutine& record : fresh->records | std::views::reverse) fresh->add(record);
    sanitizers::add_roots(fresh, bytes);
    return *fresh;
}

void goroutine_pool::unmap_slab(slab& empty) noexcept {
    sanitizers::remove_roots(&empty, empty.bytes);
    unmap_pages(&empty, empty.bytes);
}

goroutine_label::goroutine_label(const goroutine& subject, bool with_name) noexcept {
    const char* name = with_name && subject.extras != nullptr ? subject.extras->name.c_str() : "";
    const bool named = *name != '\0';
    static_cast<void>(std::snprintf(text_.data(), text_.size(),
                                    "goroutine %" PRIu64 "%s%.100s%s, started at %s:%u", subject.id,
                                    named ? " \"" : "", name, named ? "\"" : "",
                                    subject.start_site.file_name(), subject.start_site.line()));
}

} // namespace gort::detail
