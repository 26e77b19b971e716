// Perfetto's native format: a Trace message, which is a series of TracePackets. The numbers of the
// fields are those of protos/perfetto/trace in Perfetto's source.
#include "output/outputs.hpp"
#include "output/text.hpp"

#include <protozero/pbf_writer.hpp>

#include <optional>
#include <ostream>
#include <unordered_map>
#include <unordered_set>

namespace gort::trace_tool {
namespace {

using protozero::pbf_tag_type;
using protozero::pbf_writer;

constexpr pbf_tag_type trace_packet = 1;
namespace packet_field {
constexpr pbf_tag_type timestamp = 8, sequence_id = 10, track_event = 11, track_descriptor = 60;
}
namespace track_field {
constexpr pbf_tag_type uuid = 1, name = 2, parent_uuid = 5, counter = 8;
}
namespace event_field {
constexpr pbf_tag_type annotation = 4, type = 9, track_uuid = 11, name = 23, counter_value = 30,
                       flow_id = 47, terminating_flow_id = 48;
}
namespace annotation_field {
constexpr pbf_tag_type string_value = 6, name = 10;
}

enum class slice_type : std::uint8_t { begin = 1, end, instant, counter };

enum class track_kind : std::uint8_t {
    processors = 1,
    goroutines,
    channels,
    threads,
    notes,
    global_queue,
    processor,
    queue,
    goroutine,
    goroutine_regions,
    thread,
    thread_regions,
    channel
};

struct track {
    track_kind kind;
    std::uint32_t index = 0;

    [[nodiscard]] std::uint64_t uuid() const {
        return std::uint64_t{index} << 4 | std::to_underlying(kind);
    }
};

struct slice_event {
    slice_type type;
    nanos time = 0;
    std::string name = {}; // NOLINT(readability-redundant-member-init): may be left out
    std::uint32_t site = 0;
    std::uint64_t value = 0;
    std::uint64_t flow_out = 0;
    std::uint64_t flow_in = 0;
};

class perfetto_writer : public audience {
public:
    perfetto_writer(std::ostream& out, const excerpt& part, const cast& whole)
        : out_(out), part_(part), whole_(whole), goroutines_(whole.goroutines.size()) {}

    void on_row(const row& next, const cast& /*so_far*/) override {
        if (next.kind == row_kind::state) return change(next);
        if (next.kind == row_kind::mark) {
            emit(track_of(next.goroutine, next.thread),
                 {slice_type::instant, next.time, whole_.texts.at(next.value), next.site});
        } else if (whole_.channels.at(next.channel).capacity > 0) {
            count({track_kind::channel, next.channel}, next.time, next.value);
        }
    }

    void on_region_begin(const region& begun) override {
        emit(track_of(begun),
             {slice_type::begin, begun.start, whole_.texts.at(begun.text), begun.site});
    }
    void on_region_end(const region& ended, nanos time) override {
        emit(track_of(ended), {slice_type::end, time});
    }

    void finish() {
        const nanos end = part_.span.length();
        for (std::uint32_t index = 1; index < goroutines_.size(); ++index) end_slices(index, end);
        for (const loss& next : whole_.losses) {
            emit({track_kind::notes},
                 {slice_type::instant, next.start, count_text(next.count) + " events lost"});
        }
        if (part_.trace.truncated && part_.span.to == part_.trace.duration) {
            emit({track_kind::notes}, {slice_type::instant, end, "the trace was cut short"});
        }
    }

private:
    struct goroutine_slices {
        state_kind state = state_kind::unknown;
        std::uint16_t processor = 0;
        std::uint64_t flow = 0; // from its waker, until it runs
    };

    static track track_of(std::uint32_t goroutine, std::uint32_t thread) {
        return goroutine != 0 ? track{track_kind::goroutine, goroutine}
                              : track{track_kind::thread, thread};
    }
    static track track_of(const region& part) {
        return part.goroutine != 0 ? track{track_kind::goroutine_regions, part.goroutine}
                                   : track{track_kind::thread_regions, part.thread};
    }

    static std::string processor_name(std::uint32_t number) {
        return number == extra_processor ? "timers' processor"
                                         : "processor " + std::to_string(number);
    }

    static std::string slice_name(const row& next) {
        std::string name = name_of(next.state);
        if (next.state == state_kind::running) return name;
        return name + ": " +
               (next.state == state_kind::waiting ? name_of(next.wait) : name_of(next.reason));
    }

    void change(const row& next) {
        goroutine_slices& slices = goroutines_.at(next.goroutine);
        if (slices.state == state_kind::runnable && next.state == state_kind::runnable) return;
        end_slices(next.goroutine, next.time);
        const std::uint64_t flow = slices.flow;
        slices = {next.state, next.processor, next.is_edge() ? ++flows_ : 0};
        if (next.state == state_kind::unknown || next.state == state_kind::ended) return;

        const goroutine_facts& facts = whole_.goroutines[next.goroutine];
        if (next.is_edge()) {
            const char* verb = next.reason == reason_kind::spawn ? "start " : "wake ";
            emit(track_of(next.actor, next.thread), {.type = slice_type::instant,
                                                     .time = next.time,
                                                     .name = verb + goroutine_text(facts),
                                                     .site = next.site,
                                                     .flow_out = slices.flow});
        }
        emit({track_kind::goroutine, next.goroutine}, {.type = slice_type::begin,
                                                       .time = next.time,
                                                       .name = slice_name(next),
                                                       .site = next.site,
                                                       .flow_in = flow});
        if (next.state != state_kind::running) return;
        emit({track_kind::processor, next.processor},
             {slice_type::begin, next.time, goroutine_text(facts), facts.start_site});
        count({track_kind::queue, next.processor}, next.time, next.value);
        count({track_kind::global_queue}, next.time, next.extra);
    }

    void end_slices(std::uint32_t goroutine, nanos time) {
        const goroutine_slices& slices = goroutines_[goroutine];
        if (slices.state == state_kind::unknown || slices.state == state_kind::ended) return;
        emit({track_kind::goroutine, goroutine}, {slice_type::end, time});
        if (slices.state == state_kind::running) {
            emit({track_kind::processor, slices.processor}, {slice_type::end, time});
        }
    }

    void count(track where, nanos time, std::uint64_t value) {
        const auto [last, is_first] = counters_.try_emplace(where.uuid(), value);
        if (std::exchange(last->second, value) == value && !is_first) return;
        emit(where, {.type = slice_type::counter, .time = time, .value = value});
    }

    struct description {
        std::string name;
        std::optional<track> parent = {}; // NOLINT(readability-redundant-member-init): likewise
        bool is_counter = false;
    };

    [[nodiscard]] description describe(track which) const {
        using enum track_kind;
        switch (which.kind) {
        case processors:
            return {"Processors"};
        case goroutines:
            return {"Goroutines"};
        case channels:
            return {"Channels"};
        case threads:
            return {"Plain threads, timers and the poller"};
        case notes:
            return {"Gaps in the trace"};
        case global_queue:
            return {"global queue", track{processors}, true};
        case processor:
            return {processor_name(which.index), track{processors}};
        case queue:
            return {processor_name(which.index) + " queue", track{processors}, true};
        case goroutine:
            return {goroutine_text(whole_.goroutines.at(which.index)), track{goroutines}};
        case goroutine_regions:
            return {describe({goroutine, which.index}).name + " regions", track{goroutines}};
        case thread:
            return {"thread " + std::to_string(whole_.threads.at(which.index)), track{threads}};
        case thread_regions:
            return {describe({thread, which.index}).name + " regions", track{threads}};
        case channel:
            break;
        }
        const source_site& made = part_.trace.sites[whole_.channels.at(which.index).site];
        return {"channel " + std::to_string(which.index) + ", " + site_text(made), track{channels},
                true};
    }

    void declare(track which) {
        if (!declared_.insert(which.uuid()).second) return;
        const description about = describe(which);
        if (about.parent) declare(*about.parent);
        write_packet([&](pbf_writer& packet) {
            pbf_writer message(packet, packet_field::track_descriptor);
            message.add_uint64(track_field::uuid, which.uuid());
            message.add_string(track_field::name, valid_utf8(about.name));
            if (about.parent) message.add_uint64(track_field::parent_uuid, about.parent->uuid());
            if (about.is_counter) message.add_message(track_field::counter, std::string());
        });
    }

    void emit(track where, const slice_event& next) {
        declare(where);
        write_packet([&](pbf_writer& packet) {
            packet.add_int64(packet_field::timestamp, part_.span.from + next.time);
            pbf_writer message(packet, packet_field::track_event);
            message.add_enum(event_field::type, std::to_underlying(next.type));
            message.add_uint64(event_field::track_uuid, where.uuid());
            if (!next.name.empty()) message.add_string(event_field::name, valid_utf8(next.name));
            if (next.type == slice_type::counter) {
                message.add_uint64(event_field::counter_value, next.value);
            }
            if (next.flow_out != 0) message.add_fixed64(event_field::flow_id, next.flow_out);
            if (next.flow_in != 0) {
                message.add_fixed64(event_field::terminating_flow_id, next.flow_in);
            }
            if (next.site != 0) {
                pbf_writer annotation(message, event_field::annotation);
                annotation.add_string(annotation_field::name, "site");
                annotation.add_string(annotation_field::string_value,
                                      valid_utf8(site_text(part_.trace.sites[next.site])));
            }
        });
    }

    template <class Fill>
    void write_packet(Fill fill) {
        bytes_.clear();
        {
            pbf_writer whole_trace(bytes_);
            pbf_writer packet(whole_trace, trace_packet);
            packet.add_uint32(packet_field::sequence_id, 1);
            fill(packet);
        }
        out_ << bytes_;
    }

    std::ostream& out_;
    const excerpt& part_;
    const cast& whole_;
    std::vector<goroutine_slices> goroutines_;
    std::unordered_set<std::uint64_t> declared_;
    std::unordered_map<std::uint64_t, std::uint64_t> counters_;
    std::uint64_t flows_ = 0;
    std::string bytes_;
};

} // namespace

void write_perfetto(std::ostream& out, const excerpt& part) {
    const cast whole = part.find_cast();
    perfetto_writer writer(out, part, whole);
    replay(part.trace, part.span, writer, part.begin_step("writing"));
    writer.finish();
}

} // namespace gort::trace_tool
