#include "session.hpp"

#include "exchange.hpp"
#include "text.hpp"

#include <cstdio>

namespace gort::http::detail {
namespace {

/// How long a request that was sent just before a shutdown has to arrive.
constexpr std::chrono::milliseconds arrival_time{500};

void log_current_exception(const options& settings, std::string line) {
    try {
        throw;
    } catch (const std::exception& thrown) {
        line.append(": ").append(thrown.what());
    } catch (...) {
        line.append(": an exception of unknown type");
    }
    std::ranges::replace_if(line, is_control, '?');
    if (settings.log) {
        settings.log(line);
    } else {
        std::fputs(("gort: " + line + '\n').c_str(), stderr);
    }
}

class session {
public:
    session(service& server, const net::connection& client)
        : server_(server), running_(with_cancel(server.running)),
          stream_(client, server.alive, server.settings),
          current_(stream_, server.settings, running_, server.crowded) {}

    void run() {
        const options& settings = server_.settings;
        clock::time_point deadline = settings.header_timeout.after(clock::now());
        for (bool first = true; await_request(deadline); first = false) {
            if (read_head(first ? std::optional(deadline) : std::nullopt)) call_handler();
            const response_writer& writer = current_.writer;
            request_reader& reader = current_.reader;
            if (!writer.is_finished() || writer.has_failed()) return cut_off();
            if (!writer.keeps_alive() || !reader.skip_body()) {
                return hang_up(!reader.is_exhausted());
            }
            current_.writer.reset();
            deadline = settings.idle_timeout.after(clock::now());
        }
        hang_up(false);
    }

private:
    bool await_request(clock::time_point deadline) {
        wire& raw = stream_.raw();
        request_reader& reader = current_.reader;
        const std::uint64_t received = raw.bytes_received();
        if (reader.await_request(running_, deadline)) return true;
        if (!running_.err()) return false;

        const clock::time_point now = clock::now();
        if (reader.await_request(raw.alive(), std::min(deadline, now + arrival_time))) return true;
        // A TLS handshake is under way, or the machine was too busy to look in time.
        const bool has_begun = raw.bytes_received() != received || has_input(raw.client());
        const clock::time_point last = server_.settings.header_timeout.after(now);
        return has_begun && reader.await_request(raw.alive(), std::min(deadline, last));
    }

    bool read_head(std::optional<clock::time_point> deadline) {
        try {
            current_.reader.read_head(deadline);
            return true;
        } catch (const error& refusal) {
            current_.writer.refuse(refusal, true);
            return false;
        }
    }

    void call_handler() {
        response_writer& writer = current_.writer;
        try {
            current_.call(server_.answer);
            if (!writer.is_finished()) static_cast<void>(writer.finish({}));
        } catch (const error& refusal) {
            if (writer.has_begun()) return log_failure();
            writer.refuse(refusal, false);
        } catch (...) {
            log_failure();
            if (!writer.has_begun()) writer.refuse(error(500, "internal server error"), false);
        }
    }

    void log_failure() {
        const request_head& head = current_.reader.head();
        // The query may hold secrets.
        const std::string_view path = head.parts.raw_path.substr(0, 200);
        log_current_exception(server_.settings, "the handler of " + std::string(head.method) + ' ' +
                                                    std::string(path) + " failed");
    }

    void hang_up(bool more_may_come) {
        stream_.say_goodbye();
        if (more_may_come) stream_.raw().linger();
    }

    /// A reset frees what a stalled client has not taken, and is the only way to tell one that
    /// reads to the end of the stream that the body is incomplete.
    void cut_off() {
        if (server_.alive.err()) server_.has_cut_short = true;
        if (current_.writer.has_failed() || current_.writer.ends_by_closing()) {
            static_cast<void>(stream_.raw().client().set_linger(std::chrono::seconds(0)));
        } else {
            stream_.raw().linger();
        }
    }

    service& server_;
    cancel_scope running_; // this connection's own, so that waiting on it contends with no other
    transport stream_;
    exchange current_;
};

} // namespace

void run_session(service& server, const net::connection& client) noexcept {
    try {
        session(server, client).run();
    } catch (const std::exception& thrown) { // memory has run out, or the log has thrown
        std::fprintf(stderr, "gort: an HTTP connection failed: %s\n", thrown.what());
    }
    client.close();
}

} // namespace gort::http::detail
