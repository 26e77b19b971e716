#include "reader/decoder.hpp"

#include <utility>

namespace gort::trace_tool {

std::uint8_t payload::byte() {
    if (rest_.empty()) throw damage("it ends in the middle of a value");
    const auto first = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return first;
}

std::uint64_t payload::number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        const std::uint64_t next = byte();
        if (shift == 63 && next > 1) throw damage("a number has more than 64 bits");
        value |= (next & 0x7f) << shift;
        if (next < 0x80) return value;
    }
}

std::string_view payload::text() {
    const std::uint64_t length = number();
    if (length > rest_.size()) throw damage("a text runs past its end");
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
}

namespace {

std::uint64_t take_tick(payload& in, event_kind kind, const stream_state& state) {
    const std::uint64_t base = kind == event_kind::sync ? 0 : state.tick;
    const std::uint64_t tick = base + in.number();
    if (tick < base) throw damage("a time has more than 64 bits");
    return tick;
}

struct field_reader {
    payload& in;
    stream_state& state;
    const site_indexes& sites;

    std::uint64_t between(std::uint64_t first, std::uint64_t last, const char* what) {
        const std::uint64_t value = in.number();
        if (value < first || value > last) {
            throw damage("there is no " + std::string(what) + ' ' + std::to_string(value));
        }
        return value;
    }
    std::uint16_t processor() {
        return static_cast<std::uint16_t>(between(0, extra_processor, "processor"));
    }
    reason_kind reason() {
        return static_cast<reason_kind>(
            between(0, std::to_underlying(reason_kind::other), "reason"));
    }
    wait_kind wait() {
        return static_cast<wait_kind>(between(1, std::to_underlying(wait_kind::network), "wait"));
    }
    std::uint32_t site() {
        const std::uint64_t id = in.number();
        if (id == 0) return 0;
        const auto found = sites.find(id);
        if (found == sites.end()) throw damage("there is no site " + std::to_string(id));
        return found->second;
    }
    std::uint64_t object() {
        const std::uint64_t zigzag = in.number();
        return state.object += (zigzag >> 1) ^ (0 - (zigzag & 1));
    }

    void fill(event& out);
};

void field_reader::fill(event& out) {
    switch (out.kind) {
    case event_kind::sync:
        state.thread = in.number();
        state.processor = processor();
        state.goroutine = out.subject = in.number();
        state.object = 0;
        state.synced = true;
        return;
    case event_kind::exists:
        out.subject = in.number();
        out.parent = in.number();
        out.site = site();
        out.wait = wait();
        out.wait_site = site();
        out.object = object();
        return;
    case event_kind::name:
        out.subject = in.number();
        out.text = in.text();
        return;
    case event_kind::start:
        out.subject = in.number();
        out.reason = reason_kind::spawn;
        out.site = site();
        out.queue = processor();
        return;
    case event_kind::wake:
        out.subject = in.number();
        out.reason = reason();
        out.site = site();
        out.wait = wait();
        out.queue = processor();
        return;
    case event_kind::move:
        out.subject = in.number();
        out.reason = reason();
        out.queue = processor();
        return;
    case event_kind::run:
        state.goroutine = out.subject = in.number();
        out.local_length = in.number();
        out.global_length = in.number();
        return;
    case event_kind::park:
        out.subject = state.goroutine;
        out.wait = wait();
        out.site = site();
        out.object = object();
        return;
    case event_kind::yield:
        out.subject = state.goroutine;
        out.reason = reason();
        out.site = site();
        out.queue = processor();
        return;
    case event_kind::end:
        out.subject = state.goroutine;
        out.site = site();
        return;
    case event_kind::retake:
        out.queue = processor();
        out.subject = in.number();
        out.reason = reason();
        return;
    case event_kind::suspend:
        out.subject = state.goroutine;
        out.reason = reason();
        return;
    case event_kind::attach:
        state.processor = processor();
        return;
    case event_kind::channel:
        out.object = object();
        out.site = site();
        out.capacity = in.number();
        return;
    case event_kind::send:
    case event_kind::send_to_waiter:
    case event_kind::receive:
    case event_kind::receive_from_waiter:
        out.object = object();
        out.site = site();
        out.fill = in.number();
        out.capacity = in.number();
        return;
    case event_kind::close:
        out.object = object();
        out.site = site();
        return;
    case event_kind::region_begin:
    case event_kind::mark:
        out.site = site();
        out.text = in.text();
        return;
    case event_kind::detach:
    case event_kind::region_end:
        return;
    }
    throw damage("there is no kind of event " + std::to_string(std::to_underlying(out.kind)));
}

} // namespace

event decode_event(payload& in, stream_state& state, const site_indexes& sites) {
    event out;
    out.kind = event_kind{in.byte()};
    state.tick = take_tick(in, out.kind, state);
    field_reader{in, state, sites}.fill(out);
    if (!state.synced) throw damage("a stream does not begin with a sync");

    out.stream = state.stream;
    out.thread = state.thread;
    out.processor = state.processor;
    out.goroutine = state.goroutine;
    if (out.kind == event_kind::detach) state.processor = 0;
    if (out.kind == event_kind::park || out.kind == event_kind::yield ||
        out.kind == event_kind::end) {
        state.goroutine = 0;
    }
    return out;
}

std::uint64_t peek_tick(payload in, const stream_state& state) {
    const event_kind kind{in.byte()};
    return take_tick(in, kind, state);
}

} // namespace gort::trace_tool
