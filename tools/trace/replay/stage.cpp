#include "replay/stage.hpp"

#include <algorithm>
#include <limits>

namespace gort::trace_tool {
namespace {

template <class Entry>
std::uint32_t enrol(std::vector<Entry>& table, Entry entry) {
    if (table.size() == std::numeric_limits<std::uint32_t>::max()) {
        throw std::length_error("too much takes part in the trace; choose a window of it");
    }
    table.push_back(std::move(entry));
    return static_cast<std::uint32_t>(table.size() - 1);
}

place_kind place_of_wait(wait_kind wait) {
    switch (wait) {
    case wait_kind::chan_send:
    case wait_kind::chan_recv:
        return place_kind::channel;
    case wait_kind::select:
        return place_kind::select;
    case wait_kind::sleep:
        return place_kind::timer;
    case wait_kind::network:
        return place_kind::poller;
    case wait_kind::mutex:
    case wait_kind::shared_mutex:
    case wait_kind::condition:
    case wait_kind::once:
    case wait_kind::semaphore:
        return place_kind::lock;
    default:
        return place_kind::other_wait;
    }
}

place_kind place_of(const row& next) {
    if (next.state == state_kind::runnable) {
        return next.processor != 0 ? place_kind::processor_queue : place_kind::global_queue;
    }
    if (next.state == state_kind::running) return place_kind::processor;
    if (next.state == state_kind::waiting) return place_of_wait(next.wait);
    return is_on_thread(next.state) ? place_kind::thread : place_kind::nowhere;
}

} // namespace

stage::stage(window span, const std::vector<loss>& losses, audience& listener)
    : span_(span), listener_(listener) {
    for (const loss& next : losses) {
        if (!span.overlaps(next)) continue;
        cast_.losses.push_back({next.stream, next.count,
                                std::max(next.start, span.from) - span.from,
                                std::min(next.end, span.to) - span.from});
    }
}

void stage::doubt_the_past(const std::unordered_map<std::uint64_t, std::size_t>& regions_kept) {
    for (auto& [address, next] : channels_) next.has_fill = next.facts.was_closed = false;
    for (auto& [id, next] : goroutines_) {
        const auto found = regions_kept.find(id);
        const std::size_t kept =
            found != regions_kept.end() ? std::min(found->second, next.regions.size()) : 0;
        next.regions.erase(next.regions.begin(),
                           next.regions.end() - static_cast<std::ptrdiff_t>(kept));
        for (std::size_t depth = 0; depth < kept; ++depth) next.regions[depth].told.depth = depth;
    }
}

void stage::open() {
    is_open_ = true;
    std::vector<live_goroutine*> present;
    for (auto& [id, next] : goroutines_) {
        if (next.last.state != state_kind::unknown && next.last.state != state_kind::ended) {
            present.push_back(&next);
        }
    }
    std::ranges::sort(present, {}, &live_goroutine::order); // which keeps the queues' order
    for (live_goroutine* next : present) {
        row& first = next->last;
        first.goroutine = index_of(*next);
        if (is_on_thread(first.state)) first.thread = thread_index(next->thread);
        if (first.state == state_kind::waiting) first.channel = channel_index(next->object);
        first.is_initial = true;
        tell(first);
    }
    for (auto& [id, next] : goroutines_) {
        for (open_region& begun : next.regions) tell_region(begun, index_of(next), 0);
    }
    for (auto& [id, next] : threads_) {
        for (open_region& begun : next.regions) tell_region(begun, 0, id);
    }
}

cast stage::close() {
    set_time(span_.to);
    for (auto& [id, next] : goroutines_) end_regions(next.regions);
    for (auto& [id, next] : threads_) end_regions(next.regions);
    for (goroutine_facts& child : cast_.goroutines) {
        const auto parent = goroutine_indexes_.find(child.parent_id);
        if (parent != goroutine_indexes_.end()) child.parent = parent->second;
    }
    return std::move(cast_);
}

live_goroutine& stage::goroutine(std::uint64_t id) {
    const auto [entry, is_new] = goroutines_.try_emplace(id);
    if (is_new) entry->second.facts.id = id;
    return entry->second;
}

live_goroutine* stage::find_goroutine(std::uint64_t id) {
    if (id == 0) return nullptr;
    const auto found = goroutines_.find(id);
    return found != goroutines_.end() ? &found->second : nullptr;
}

goroutine_facts& stage::facts_of(std::uint64_t id) {
    goroutine_facts* enrolled = find_in_cast(id);
    return enrolled != nullptr ? *enrolled : goroutine(id).facts;
}

goroutine_facts* stage::find_in_cast(std::uint64_t id) {
    const auto found = goroutine_indexes_.find(id);
    return found != goroutine_indexes_.end() ? &cast_.goroutines[found->second] : nullptr;
}

bool stage::lacks_origins() const {
    return !std::all_of(cast_.goroutines.begin() + 1, cast_.goroutines.end(),
                        [](const goroutine_facts& next) { return next.has_origin; });
}

channel_facts& stage::facts_of(live_channel& channel) {
    return channel.index != 0 ? cast_.channels[channel.index] : channel.facts;
}

std::uint32_t stage::index_of(live_goroutine& goroutine) {
    if (goroutine.index == 0 && is_open_) {
        std::uint32_t& index = goroutine_indexes_[goroutine.facts.id];
        if (index == 0) index = enrol(cast_.goroutines, goroutine.facts);
        goroutine.index = index;
    }
    return goroutine.index;
}

std::uint32_t stage::goroutine_index(std::uint64_t id) {
    return id != 0 && is_open_ ? index_of(goroutine(id)) : 0;
}

std::uint32_t stage::thread_index(std::uint64_t id) {
    if (id == 0 || !is_open_) return 0;
    std::uint32_t& index = threads_[id].index;
    if (index == 0) index = enrol(cast_.threads, id);
    return index;
}

std::uint32_t stage::channel_index(std::uint64_t address) {
    if (address == 0 || !is_open_) return 0;
    live_channel& found = channels_[address];
    if (found.index == 0) found.index = enrol(cast_.channels, found.facts);
    return found.index;
}

std::uint32_t stage::text_index(const std::string& text) {
    if (text.empty() || !is_open_) return 0;
    std::uint32_t& index = text_indexes_[text];
    if (index == 0) index = enrol(cast_.texts, text);
    return index;
}

void stage::tell(row next) {
    next.time = now_;
    if (is_open_) listener_.on_row(next, cast_);
}

void stage::change(live_goroutine& goroutine, row next) {
    next.goroutine = index_of(goroutine);
    next.place = place_of(next);
    goroutine.last = next;
    goroutine.order = ++changes_;
    tell(next);
}

std::vector<open_region>& stage::regions_of(const event& next) {
    return next.goroutine != 0 ? goroutine(next.goroutine).regions : thread(next.thread).regions;
}

void stage::begin_region(const event& next) {
    std::vector<open_region>& regions = regions_of(next);
    regions.push_back({{.site = next.site, .depth = regions.size()}, next.text});
    if (is_open_) tell_region(regions.back(), goroutine_index(next.goroutine), next.thread);
}

void stage::tell_region(open_region& begun, std::uint32_t goroutine, std::uint64_t thread) {
    begun.told.number = regions_told_++;
    begun.told.start = now_;
    begun.told.goroutine = goroutine;
    begun.told.thread = thread_index(thread);
    begun.told.text = text_index(begun.text);
    listener_.on_region_begin(begun.told);
}

void stage::end_region(const event& next) {
    std::vector<open_region>& regions = regions_of(next);
    if (!regions.empty()) end_regions(regions, regions.size() - 1);
}

void stage::end_regions(std::vector<open_region>& regions, std::size_t keep) {
    for (; regions.size() > keep; regions.pop_back()) {
        if (is_open_) listener_.on_region_end(regions.back().told, now_);
    }
}

} // namespace gort::trace_tool
