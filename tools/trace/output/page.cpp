// The data of a page; see page-data.md.
#include "output/column.hpp"
#include "output/outputs.hpp"
#include "replay/tally.hpp"

#include <ostream>

namespace gort::trace_tool {
namespace {

[[noreturn]] void offer_window(const std::string& why, window fitting) {
    // Rounded down to three digits or so, which is easier to read and to change.
    nanos step = 1;
    while (step * 1000 <= fitting.length()) step *= 10;
    fitting.to -= fitting.to % step;
    if (fitting.length() <= 0) throw std::runtime_error(why + "; choose another window");
    throw std::runtime_error(why + "; choose a window, such as --from " +
                             moment_text(fitting.from) + " --to " + moment_text(fitting.to));
}

void check_event_limit(const excerpt& part, std::uint64_t limit) {
    if (part.trace.event_count <= limit) return;
    std::uint64_t count = 0;
    part.trace.for_each(
        [&](const event& next) {
            if (next.time > part.span.to) return false;
            if (next.time < part.span.from || ++count <= limit) return true;
            offer_window("a page holds at most " + count_text(limit) +
                             " events, and the trace has " + count_text(part.trace.event_count) +
                             " in " + duration_text(static_cast<double>(part.trace.duration)),
                         {part.span.from, next.time - 1});
        },
        part.begin_step("counting"));
}

template <class Range, class Convert = std::identity>
json array_of(const Range& range, Convert convert = {}) {
    json all = json::array();
    for (const auto& next : range) all.push(convert(next));
    return all;
}

class page_builder : public audience {
public:
    void on_row(const row& next, const cast& so_far) override {
        tally_.on_row(next, so_far);
        if (next.is_initial) ++initial_rows_;
        if (next.kind == row_kind::mark) {
            marks_.push(json::object()
                            .add("row", rows_.length())
                            .add("time", next.time)
                            .add("goroutine", next.goroutine)
                            .add("text", next.value)
                            .add("site", next.site));
        }
        rows_.push(next.time - std::exchange(time_, next.time), next.kind, next.goroutine,
                   next.state, next.place, next.processor, next.thread, next.reason, next.wait,
                   next.site, next.actor, next.source, next.channel, next.value, next.extra);
    }

    void on_region_begin(const region& begun) override { regions_.emplace_back(begun, 0); }
    void on_region_end(const region& ended, nanos time) override {
        regions_[ended.number].second = time;
    }

    void add_to(json& page, cast& whole, const excerpt& part) {
        const totals sums = tally_.finish(whole, part.span.length());
        page.add("processors", part.trace.processors)
            .add("initialRows", initial_rows_)
            .add("rows", rows_.encode(part.begin_step("compressing")))
            .add("goroutines", goroutine_table(whole))
            .add("channels", channel_table(whole, sums))
            .add("regions", region_table())
            .add("marks", marks_)
            .add("times", array_of(sums.times, time_entry))
            .add("delays", array_of(sums.delays, delay_entry))
            .add("threads", array_of(whole.threads))
            .add("texts", array_of(whole.texts));
    }

private:
    /// Adds the names to the texts.
    static json goroutine_table(cast& whole) {
        table<5> goroutines({"id", "name", "parent", "parentId", "startSite"});
        std::map<std::string_view, std::size_t> names{{"", 0}};
        for (const goroutine_facts& next : whole.goroutines) {
            const auto [name, is_new] = names.try_emplace(next.name, whole.texts.size());
            if (is_new) whole.texts.push_back(next.name);
            goroutines.push(next.id, name->second, next.parent, next.parent_id, next.start_site);
        }
        return goroutines.encode();
    }

    static json channel_table(const cast& whole, const totals& sums) {
        table<8> channels({"site", "capacity", "initialFill", "wasClosed", "sends", "receives",
                           "fullTime", "emptyTime"});
        for (std::size_t index = 0; index < whole.channels.size(); ++index) {
            const channel_facts& facts = whole.channels[index];
            const channel_use use = index != 0 ? sums.channels[index] : channel_use{};
            channels.push(facts.site, facts.capacity, facts.initial_fill, facts.was_closed,
                          use.sends, use.receives, use.full_time, use.empty_time);
        }
        return channels.encode();
    }

    [[nodiscard]] json region_table() const {
        table<7> regions({"start", "end", "goroutine", "thread", "text", "site", "depth"});
        for (const auto& [next, end] : regions_) {
            regions.push(next.start, end, next.goroutine, next.thread, next.text, next.site,
                         next.depth);
        }
        return regions.encode();
    }

    static json time_entry(const time_spent& next) {
        return json::object()
            .add("startSite", next.start_site)
            .add("state", next.state)
            .add("wait", next.wait)
            .add("site", next.site)
            .add("total", next.total)
            .add("count", next.count);
    }

    static json delay_entry(const delay& next) {
        return json::object()
            .add("row", next.row_number)
            .add("goroutine", next.goroutine)
            .add("start", next.start)
            .add("duration", next.duration)
            .add("reason", next.reason);
    }

    table<15> rows_{{"delta", "kind", "goroutine", "state", "place", "processor", "thread",
                     "reason", "wait", "site", "actor", "source", "channel", "value", "extra"}};
    std::vector<std::pair<region, nanos>> regions_;
    json marks_ = json::array();
    tally tally_;
    nanos time_ = 0;
    std::size_t initial_rows_ = 0;
};

json loss_entry(const loss& next) {
    return json::object().add("start", next.start).add("end", next.end).add("count", next.count);
}

json site_entry(const source_site& next) {
    return json::object()
        .add("file", next.file)
        .add("line", next.line)
        .add("function", next.function);
}

} // namespace

std::string page_data(const excerpt& part, const page_options& options) {
    check_event_limit(part, options.most_events);
    const trace_file& trace = part.trace;
    page_builder builder;
    cast whole = replay(trace, part.span, builder, part.begin_step("replaying"));

    const std::string program_name = trace.program.substr(trace.program.rfind('/') + 1);
    json page = json::object();
    page.add("version", 1)
        .add("title", options.title.empty() ? program_name : options.title)
        .add("caption", options.caption)
        .add("fps", options.fps)
        .add("program", trace.program)
        .add("pid", trace.process_id)
        .add("startedAt", trace.real_time / 1e6)
        .add("windowStart", part.span.from)
        .add("duration", part.span.length())
        .add("traceDuration", trace.duration)
        .add("events", whole.events)
        .add("truncated", trace.truncated)
        .add("losses", array_of(whole.losses, loss_entry))
        .add("names", json::object()
                          .add("kinds", array_of(row_names))
                          .add("states", array_of(state_names))
                          .add("places", array_of(place_names))
                          .add("reasons", array_of(reason_names))
                          .add("waits", array_of(wait_names)))
        .add("sites", array_of(trace.sites, site_entry));
    builder.add_to(page, whole, part);

    if (const std::size_t size = page.text().size(); size > options.most_bytes) {
        const auto parts = static_cast<nanos>(size / options.most_bytes + 1);
        offer_window("a page holds at most " + count_text(options.most_bytes) +
                         " bytes of data, and this one would have " + count_text(size),
                     {part.span.from, part.span.from + part.span.length() / parts});
    }
    return page.text();
}

void write_page(std::ostream& out, std::string_view page_template, std::string_view data) {
    constexpr std::string_view placeholder = "<!--gort-trace-data-->";
    const std::size_t at = page_template.find(placeholder);
    if (at == std::string_view::npos) throw std::logic_error("the viewer has no place for data");
    out << page_template.substr(0, at) << R"(<script type="application/json" id="gort-trace-data">)"
        << data << "</script>" << page_template.substr(at + placeholder.size());
}

} // namespace gort::trace_tool
