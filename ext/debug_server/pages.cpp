#include "pages.hpp"

#include <gort/debug.hpp>
#include <gort/http/router.hpp>
#include <gort/pprof.hpp>
#include <gort/sleep.hpp>

#include <charconv>
#include <sstream>
#include <utility>

namespace gort {
namespace detail::debug_pages {
namespace {

constexpr std::string_view index_page = R"(<!doctype html>
<meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>gort</title>
<h1>gort</h1>
<ul>
<li><a href="metrics">metrics</a>, for Prometheus
<li><a href="healthz">health</a>
<li><a href="debug/goroutines">what every goroutine is doing</a>
<li>profiles for <code>go tool pprof</code>:
<a href="debug/pprof/profile?seconds=30">processor time</a> and
<a href="debug/pprof/block?seconds=30">blocked time</a> in the next 30 seconds, and
<a href="debug/pprof/goroutine">goroutines</a>
<li>traces for <code>gort-trace view</code>:
<a href="debug/trace?seconds=1">the next second</a>, and
<a href="debug/flight">what the flight recorder holds</a>
</ul>
)";

void send_profile(http::response& answer, const profile& taken, std::string_view file_name) {
    const std::string bytes = pprof::encode(taken);
    mark_as_download(answer, file_name);
    answer.send(bytes);
}

http::handler timed_profile(profile_kind kind, std::string_view file_name) {
    return [=](http::request& asked, http::response& answer) {
        const auto time = time_asked(asked, std::chrono::seconds(30));
        try {
            profiler running(kind);
            let_pass(asked, time);
            send_profile(answer, running.stop(), file_name);
        } catch (const profiler_busy& refusal) {
            throw http::error(409, refusal.what());
        }
    };
}

/// Whoever can ask for these pages may know why one failed, and `go tool pprof` shows the reason
/// only with its own header.
void answer_or_explain(const http::router& routes, http::request& asked, http::response& answer) {
    answer.set_header("Cache-Control", "no-store").set_header("X-Content-Type-Options", "nosniff");
    const auto explain = [&](int status, const std::exception& failure) {
        answer.set_status(status)
            .set_header("X-Go-Pprof", "1")
            .send(failure.what() + std::string("\n"));
    };
    try {
        routes(asked, answer);
    } catch (const http::error& refusal) {
        explain(refusal.status(), refusal);
    } catch (const std::exception& failure) {
        explain(500, failure); // if part of a download has gone out, this throws, which cuts it
    }
}

} // namespace

std::chrono::nanoseconds time_asked(const http::request& asked, std::chrono::seconds usual) {
    const auto text = asked.query("seconds");
    if (!text) return usual;
    double seconds = 0;
    const char* const end = text->data() + text->size();
    const bool is_number = std::from_chars(text->data(), end, seconds).ptr == end;
    if (is_number && seconds > 0 && seconds <= 3600) {
        return std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
    }
    throw http::error(400, "seconds must be a number above 0, and at most 3600");
}

void let_pass(const http::request& asked, std::chrono::nanoseconds time) {
    if (!sleep_for(asked.context(), time)) throw http::error(503, "the request was cut short");
}

void mark_as_download(http::response& answer, std::string_view file_name) {
    answer.set_header("Content-Type", "application/octet-stream")
        .set_header("Content-Disposition", "attachment; filename=" + std::string(file_name));
}

} // namespace detail::debug_pages

http::handler debug_handler(debug_options options) {
    using namespace detail::debug_pages;
    using http::request;
    using http::response;
    const auto* metrics =
        options.metrics != nullptr ? options.metrics : &prometheus::default_registry();

    http::router routes;
    routes.get("/", [](request&, response& answer) {
        answer.set_header("Content-Type", "text/html; charset=utf-8").send(index_page);
    });
    routes.get("/metrics", [metrics](request&, response& answer) {
        const std::string text = metrics->text();
        answer.set_header("Content-Type", prometheus::content_type).send(text);
    });
    routes.get("/healthz", [health = std::move(options.health)](request& asked, response& answer) {
        const std::string trouble = health ? health(asked.context()) : "";
        if (!trouble.empty()) throw http::error(503, trouble);
        answer.send(std::string_view("ok\n"));
    });
    routes.get("/debug/goroutines", [](request&, response& answer) {
        std::ostringstream text;
        dump_goroutines(text);
        answer.send(text.view());
    });
    routes.get("/debug/pprof/profile", timed_profile(profile_kind::processor_time, "cpu.pprof"));
    routes.get("/debug/pprof/block", timed_profile(profile_kind::blocked_time, "block.pprof"));
    routes.get("/debug/pprof/goroutine", [](request&, response& answer) {
        send_profile(answer, profile_goroutines(), "goroutine.pprof");
    });
    // pprof asks about addresses that a profile leaves nameless, and gives up if it gets no answer.
    // The profile already has every name that the process knows.
    routes.post("/debug/pprof/symbol", [](request& asked, response& answer) {
        static_cast<void>(asked.body());
        answer.send(std::string_view("num_symbols: 0\n"));
    });
    routes.get("/debug/trace", [most = options.max_trace_bytes](request& asked, response& answer) {
        send_trace(asked, answer, most);
    });
    routes.get("/debug/flight", [flight = options.flight](request&, response& answer) {
        send_flight(answer, flight);
    });
    return [routes = std::move(routes)](request& asked, response& answer) {
        answer_or_explain(routes, asked, answer);
    };
}

} // namespace gort
