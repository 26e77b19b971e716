// The first pass: checks every block and event, and builds the index.
#include "reader/file_index.hpp"

#include <algorithm>
#include <utility>

namespace gort::trace_tool {
namespace {

class scanner {
public:
    scanner(trace_file& trace, file_index& index) : trace_(trace), index_(index) {}

    void take(const block& next, std::uint64_t offset) {
        using enum trace_format::block;
        if (end_) throw damage("it comes after the end");
        if ((next.kind == process) != (offset == block_file::first_block)) {
            throw damage("the first block, and no other, must describe the process");
        }
        payload in(next.payload);
        if (next.kind == process) {
            take_process(in);
        } else if (next.kind == clock) {
            readings_.push_back({in.number(), in.number()});
        } else if (next.kind == sites) {
            while (in.left() > 0) take_site(in);
        } else if (next.kind == events) {
            take_events(in, offset);
        } else if (next.kind == lost) {
            losses_.push_back({in.number(), in.number(), in.number(), in.number()});
            streams_[losses_.back().stream].synced = false;
        } else if (next.kind == begin) {
            if (std::exchange(begin_, in.number())) throw damage("the trace begins twice");
        } else if (next.kind == end) {
            if (!has_begun()) throw damage("the trace ends before it begins");
            end_ = in.number();
        } else {
            throw damage("there is no kind of block " +
                         std::to_string(std::to_underlying(next.kind)));
        }
        if (in.left() > 0) throw damage("it has bytes left over");
    }

    void finish(bool has_partial_block) {
        if (end_ && has_partial_block) {
            index_.file.refuse("the trace is damaged: there are bytes after its end");
        }
        if (!has_begun()) index_.file.refuse("the trace was cut short before it began");
        index_.clock = timebase(readings_, begin_.value_or(0));
        const timebase& clock = index_.clock;
        trace_.truncated = !end_;
        trace_.real_time -= static_cast<double>(clock.at(readings_.front().tick));

        std::uint64_t last_tick = std::max(begin_.value_or(0), end_.value_or(0));
        for (const stretch& part : index_.stretches) {
            // A snapshot's census may be taken after its end.
            if (part.state.stream != census_stream) last_tick = std::max(last_tick, part.last_tick);
        }
        for (const auto& [stream, count, first, last] : losses_) {
            trace_.losses.push_back(
                {stream, count, clock.at(first), clock.at(std::max(first, last))});
            last_tick = std::max({last_tick, first, last});
        }
        trace_.duration = clock.at(last_tick);
        std::ranges::sort(trace_.losses, {}, &loss::start);
        std::ranges::sort(index_.stretches, {}, &stretch::first_tick);
    }

private:
    struct lost_ticks {
        std::uint64_t stream, count, first, last;
    };

    [[nodiscard]] bool has_begun() const { return begin_ && readings_.size() >= 2; }

    void take_process(payload& in) {
        trace_.process_id = in.number();
        trace_.processors = in.number();
        if (trace_.processors >= extra_processor) throw damage("there are too many processors");
        trace_.real_time = static_cast<double>(in.number());
        trace_.program = in.text();
    }

    void take_site(payload& in) {
        const std::uint64_t id = in.number();
        source_site site;
        site.line = in.number();
        site.file = in.text();
        site.function = in.text();
        if (id == 0) throw damage("it defines site 0");
        const auto next_index = static_cast<std::uint32_t>(trace_.sites.size());
        if (!index_.sites.try_emplace(id, next_index).second) {
            throw damage("it defines site " + std::to_string(id) + " again");
        }
        trace_.sites.push_back(std::move(site));
    }

    void take_events(payload& in, std::uint64_t offset) {
        if (!has_begun()) throw damage("it has events before the trace begins");
        const std::size_t size = in.left();
        const std::uint64_t stream = in.number();
        stream_state& state = streams_[stream];
        state.stream = stream;
        for (bool is_first = true; in.left() > 0; is_first = false) {
            const std::uint64_t tick = peek_tick(in, state);
            if (is_first || tick < state.tick) {
                index_.stretches.push_back({offset, size - in.left(), 0, tick, tick, state});
                ++index_.stretch_counts[offset];
            }
            const event next = decode_event(in, state, index_.sites);
            if (next.kind == event_kind::exists) ++trace_.census_count;
            for (const std::uint64_t used : {next.processor, next.queue}) {
                if (used != extra_processor) trace_.processors = std::max(trace_.processors, used);
            }
            ++trace_.event_count;
            ++index_.stretches.back().events;
            index_.stretches.back().last_tick = tick;
        }
    }

    trace_file& trace_;
    file_index& index_;
    std::unordered_map<std::uint64_t, stream_state> streams_;
    std::vector<clock_reading> readings_;
    std::vector<lost_ticks> losses_;
    std::optional<std::uint64_t> begin_;
    std::optional<std::uint64_t> end_;
};

} // namespace

trace_file::trace_file(const std::string& path, const progress_report& progress)
    : index_(std::make_unique<file_index>(path)) {
    const block_file& file = index_->file;
    scanner scan(*this, *index_);
    std::uint64_t offset = block_file::first_block;
    while (const std::optional<block> next = file.read_block(offset)) {
        try {
            scan.take(*next, offset);
        } catch (const damage& error) {
            file.refuse_block(offset, error.what());
        }
        offset += sizeof(trace_format::block_header) + next->payload.size();
        if (progress) progress(static_cast<double>(offset) / static_cast<double>(file.size()));
    }
    scan.finish(offset < file.size());
}

trace_file::~trace_file() = default;

} // namespace gort::trace_tool
