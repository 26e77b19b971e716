// Starting and stopping a trace or a flight recorder: by a call, by GORT_TRACE, and at exit.
#include <gort/trace.hpp>

#include "base/environment.hpp"
#include "base/report.hpp"
#include "sched/trace_seam.hpp"
#include "trace/writer.hpp"

#include <unistd.h>

#include <exception>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <system_error>

namespace gort {
namespace detail::trace {
namespace {

constexpr const char* trace_variable = "GORT_TRACE";

/// Nothing is opened, and so emptied, unless the trace can start.
void start_file(const std::function<destination()>& open) {
    on_writer_thread([&](recorder& own) {
        if (own.has_file()) throw std::logic_error("gort: a trace is being taken already");
        own.start_file(open());
    });
}

trace_totals take_snapshot(const std::function<destination()>& open) {
    constinit static std::mutex sole;
    const std::unique_lock hold(sole, std::try_to_lock);
    if (!hold) {
        throw std::system_error(std::make_error_code(std::errc::device_or_resource_busy),
                                "gort: another snapshot is under way");
    }
    trace_totals totals{};
    on_writer_thread([&](recorder& own) {
        if (!own.has_flight()) throw std::logic_error("gort: the flight recorder has stopped");
        totals = own.snapshot(open());
    });
    return totals;
}

/// A child process inherits the variable, and must not write over its parent's trace.
destination open_for_environment(const std::string& path) {
    try {
        return destination(path);
    } catch (const std::system_error& error) {
        if (error.code() != std::errc::device_or_resource_busy) throw;
    }
    return destination(path + "." + std::to_string(getpid()));
}

// No thread starts yet, so that the program can still fork.
[[gnu::constructor(101)]] void look_at_environment() {
    if (!text_from_environment(trace_variable).empty()) observers::add(observers::tracer_wanted);
}

/// Runs at dlclose, and after the static destructors at exit.
[[gnu::destructor(102)]] void stop_at_exit() {
    if (!writer_was_used()) return;
    try {
        on_writer_thread([](recorder& own) {
            if (own.has_flight()) own.stop_flight();
            if (own.has_file()) own.stop_file();
            own.release();
        });
    } catch (const std::exception& error) {
        report("the trace is incomplete: %s", error.what());
    }
}

} // namespace

bool begin_if_wanted() {
    if (observers::has(observers::tracer_wanted)) {
        on_writer_thread([](recorder& own) {
            if (!observers::has(observers::tracer_wanted)) return;
            const std::string path(text_from_environment(trace_variable));
            if (!path.empty() && !own.has_file()) own.start_file(open_for_environment(path));
            observers::remove(observers::tracer_wanted);
        });
    }
    return observers::has(observers::tracer);
}

} // namespace detail::trace

using detail::trace::destination;
using detail::trace::recorder;

void start_trace(const std::string& path) {
    detail::trace::start_file([&] { return destination(path); });
}

void start_trace(int descriptor) {
    detail::trace::start_file([&] { return destination(descriptor); });
}

trace_totals stop_trace() {
    trace_totals totals{};
    detail::trace::on_writer_thread([&](recorder& own) {
        if (!own.has_file()) throw std::logic_error("gort: no trace is being taken");
        totals = own.stop_file();
    });
    return totals;
}

flight_recorder::flight_recorder(flight_options options) {
    if (options.keep.count() <= 0 || options.max_bytes == 0) {
        throw std::invalid_argument(
            "gort: a flight recorder's keep and max_bytes must be positive");
    }
    detail::trace::on_writer_thread([&](recorder& own) {
        if (own.has_flight()) throw std::logic_error("gort: a flight recorder is running already");
        own.start_flight(options);
    });
}

flight_recorder::~flight_recorder() {
    if (!detail::observers::has(detail::observers::tracer)) return; // after a fork, or at exit
    detail::trace::on_writer_thread([](recorder& own) {
        if (own.has_flight()) own.stop_flight();
    });
}

trace_totals flight_recorder::snapshot(const std::string& path) const {
    return detail::trace::take_snapshot([&] { return destination(path); });
}

trace_totals flight_recorder::snapshot(int descriptor) const {
    return detail::trace::take_snapshot([&] { return destination(descriptor); });
}

} // namespace gort
