#include "harness.hpp"

#include "command.hpp"

#include <sstream>

namespace gort::test {

command_result command_on(std::string_view bytes, lines words) {
    const memory_file file(bytes);
    words.push_back(file.path());
    std::ostringstream out;
    std::ostringstream errors;
    const int status = run_command(
        words, {.out = out, .errors = errors, .page_template = "<p><!--gort-trace-data--></p>"});
    return {status, out.str(), errors.str()};
}

told_story::told_story(const std::string& path, std::optional<window> span) {
    const trace_file trace(path);
    if (!span) span = {0, trace.duration};
    whole = replay(trace, *span, *this);
    sums = counter.finish(whole, span->length());
}

void told_story::on_row(const row& next, const cast& so_far) {
    rows.push_back(next);
    counter.on_row(next, so_far);
}

lines told_story::life_of(std::uint64_t id) const {
    lines life;
    for (const row& next : rows) {
        if (next.kind != row_kind::state || whole.goroutines[next.goroutine].id != id) continue;
        std::ostringstream line;
        line << next.time << ' ' << name_of(next.state);
        if (next.state == state_kind::running) {
            line << " p" << next.processor;
        } else if (next.state == state_kind::waiting) {
            line << ' ' << name_of(next.wait);
        } else if (next.state == state_kind::runnable) {
            line << ' ' << name_of(next.reason) << " q" << next.processor;
        } else if (is_on_thread(next.state)) {
            line << ' ' << name_of(next.reason);
        }
        if (next.actor != 0) line << " by " << whole.goroutines[next.actor].id;
        life.push_back(line.str());
    }
    return life;
}

const goroutine_facts& told_story::facts_of(std::uint64_t id) const {
    const auto found = std::ranges::find(whole.goroutines, id, &goroutine_facts::id);
    if (found == whole.goroutines.end()) throw std::out_of_range("no such goroutine");
    return *found;
}

trace_writer small_trace(const std::string& text) {
    const address channel{0x7000};
    trace_writer trace(text, text + ".cpp");
    trace.on(0).at(0, ev::sync, {100, 0, 0}).at(10, ev::start, {1, 1, 0});
    trace.on(2)
        .at(15, ev::sync, {101, 1, 0})
        .at(20, ev::run, {1, 0, 0})
        .at(30, ev::channel, {channel, 2, 1})
        .at(40, ev::start, {2, 3, 1})
        .at(40, ev::name, {2, text})
        .at(50, ev::send, {channel, 4, 1, 1})
        .at(60, ev::park, {wait_kind::chan_send, 4, channel})
        .at(100, ev::run, {2, 0, 3})
        .at(110, ev::region_begin, {5, text})
        .at(200, ev::receive_from_waiter, {channel, 6, 1, 1})
        .at(200, ev::wake, {1, reason_kind::receive, 6, wait_kind::chan_send, 1})
        .at(250, ev::receive, {channel, 6, 0, 1})
        .at(260, ev::mark, {7, text})
        .at(270, ev::region_end)
        .at(300, ev::end, {3})
        .at(310, ev::run, {1, 0, 0})
        .at(350, ev::close, {channel, 8})
        .at(400, ev::end, {1});
    return trace;
}

std::string long_trace(std::int64_t count) {
    trace_writer trace;
    trace.on(2).at(0, ev::sync, {101, 1, 1});
    for (std::int64_t index = 0; index < count; ++index) {
        const std::int64_t time = 100 * index;
        const std::int64_t child = index + 2;
        trace.at(time + 10, ev::channel, {address{0x7000}, 1, 0})
            .at(time + 20, ev::start, {child, 2, 1})
            .at(time + 30, ev::park, {wait_kind::chan_recv, 3, address{0x7000}})
            .at(time + 40, ev::run, {child, 0, 0})
            .at(time + 50, ev::send_to_waiter, {address{0x7000}, 4, 0, 0})
            .at(time + 60, ev::wake, {1, reason_kind::send, 4, wait_kind::chan_recv, 1})
            .at(time + 70, ev::end, {2})
            .at(time + 70, ev::name, {child, "child"})
            .at(time + 80, ev::run, {1, 0, 0});
    }
    return trace.finish(100 * count);
}

std::string kept_file(const std::string& name) {
    return GORT_TRACE_TESTS "/" + name;
}

} // namespace gort::test
