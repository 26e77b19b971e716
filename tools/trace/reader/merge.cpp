// The later passes: a merge of the stretches that overlap in time. Only their blocks are in memory.
#include "reader/file_index.hpp"

#include <algorithm>
#include <tuple>

namespace gort::trace_tool {
namespace {

class merger {
public:
    explicit merger(const file_index& index) : index_(index) {}

    /// Opens the stretches that are due, and says whether any event is left.
    bool has_next() {
        while (opened_ < index_.stretches.size() &&
               (heap_.empty() || index_.stretches[opened_].first_tick <= heap_.front()->tick)) {
            open(index_.stretches[opened_++]);
        }
        return !heap_.empty();
    }

    event next() {
        std::ranges::pop_heap(heap_, is_later);
        cursor& first = *heap_.back();
        event taken = decode_event(first.in, first.rest.state, index_.sites);
        taken.time = index_.clock.at(first.tick);
        if (--first.rest.events > 0) {
            first.tick = peek_tick(first.in, first.rest.state);
            std::ranges::push_heap(heap_, is_later);
        } else {
            const auto held = blocks_.find(first.rest.block_offset);
            if (--held->second.cursors == 0) blocks_.erase(held);
            heap_.pop_back();
        }
        return taken;
    }

private:
    struct cursor {
        std::uint64_t tick;
        stretch rest;
        payload in;
    };
    struct held_block {
        std::string bytes;
        std::size_t cursors = 0; // those that are open, and those still to be
    };

    static constexpr auto is_later = [](const auto& a, const auto& b) {
        return std::tie(a->tick, a->rest.block_offset, a->rest.start) >
               std::tie(b->tick, b->rest.block_offset, b->rest.start);
    };

    void open(const stretch& part) {
        held_block& held = blocks_[part.block_offset];
        if (held.cursors == 0) {
            std::optional<block> loaded = index_.file.read_block(part.block_offset);
            if (!loaded || loaded->payload.size() < part.start) throw damage("it has shrunk");
            held = {std::move(loaded->payload), index_.stretch_counts.at(part.block_offset)};
        }
        const payload in(std::string_view(held.bytes).substr(part.start));
        heap_.push_back(std::make_unique<cursor>(cursor{part.first_tick, part, in}));
        std::ranges::push_heap(heap_, is_later);
    }

    const file_index& index_;
    std::size_t opened_ = 0;
    std::vector<std::unique_ptr<cursor>> heap_;
    std::unordered_map<std::uint64_t, held_block> blocks_;
};

} // namespace

void trace_file::for_each(const std::function<bool(const event&)>& visit,
                          const progress_report& progress) const {
    try {
        merger merged(*index_);
        for (std::uint64_t done = 0; merged.has_next() && visit(merged.next());) {
            if (++done % 65536 == 0 && progress) {
                progress(static_cast<double>(done) / static_cast<double>(event_count));
            }
        }
    } catch (const damage&) {
        index_->file.refuse("the file changed while it was being read");
    }
}

std::vector<event> trace_file::events() const {
    std::vector<event> all;
    for_each([&](const event& next) {
        all.push_back(next);
        return true;
    });
    return all;
}

} // namespace gort::trace_tool
