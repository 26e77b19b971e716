#include "exercise.hpp"

#include "output/outputs.hpp"
#include "writer.hpp"

#include <algorithm>
#include <set>
#include <sstream>

namespace gort::test {
namespace {

using namespace trace_tool;

void require(bool holds, const char* promise) {
    if (!holds) throw std::logic_error(std::string("broken: ") + promise);
}

/// The promises of page-data.md.
class critic : public audience {
public:
    explicit critic(const excerpt& part) : part_(part) {}

    void on_row(const row& next, const cast& so_far) override {
        require(next.time >= time_ && next.time <= part_.span.length(), "rows are in order");
        time_ = next.time;
        require(std::max(next.goroutine, next.actor) < so_far.goroutines.size() &&
                    next.channel < so_far.channels.size() && next.thread < so_far.threads.size() &&
                    next.site < part_.trace.sites.size(),
                "indexes are in their tables");
        if (next.kind != row_kind::state) return;
        require(next.goroutine != 0, "a state is a goroutine's");
        const row before = std::exchange(last_[next.goroutine], next);
        if (before.state == state_kind::running) busy_.erase(before.processor);
        if (next.state != state_kind::running) return;
        require(next.processor != 0 && busy_.insert(next.processor).second,
                "a processor runs one goroutine");
    }
    void on_region_begin(const region& begun) override { regions_.insert(begun.number); }
    void on_region_end(const region& ended, nanos time) override {
        require(regions_.erase(ended.number) == 1 && time >= ended.start, "a region ends once");
    }
    [[nodiscard]] bool has_open_regions() const { return !regions_.empty(); }

private:
    const excerpt& part_;
    nanos time_ = 0;
    std::map<std::uint32_t, row> last_;
    std::set<std::uint16_t> busy_;
    std::set<std::size_t> regions_;
};

bool has_controls(const std::string& text) {
    return std::ranges::any_of(
        text, [](unsigned char next) { return (next < 0x20 && next != '\n') || next == 0x7f; });
}

void make_everything(const excerpt& part) {
    critic judge(part);
    replay(part.trace, part.span, judge);
    require(!judge.has_open_regions(), "every region ends");

    const std::string data = page_data(part, {});
    require(!data.contains('<') && !has_controls(data), "a page's data has no markup");
    std::ostringstream out;
    write_summary(out, part, 10);
    write_edges(out, part);
    require(!has_controls(out.str()), "nothing commands the terminal");
    write_perfetto(out, part);
}

} // namespace

bool exercise(std::string_view bytes) {
    const memory_file file(bytes);
    std::optional<trace_file> trace;
    try {
        trace.emplace(file.path());
    } catch (const bad_trace&) {
        return false;
    }
    const std::vector<event> events = trace->events();
    require(events.size() == trace->event_count && std::ranges::is_sorted(events, {}, &event::time),
            "every event comes, in order");
    make_everything({*trace, {0, trace->duration}});
    make_everything({*trace, {trace->duration / 3, trace->duration / 3 * 2}});
    return true;
}

} // namespace gort::test
