// What http::request and http::response stand for. A connection has one, which it uses again.
#pragma once

#include "request_reader.hpp"
#include "response_writer.hpp"
#include "transport.hpp"

#include <gort/http/request.hpp>
#include <gort/http/response.hpp>

namespace gort::http::detail {

/// What the route that is running has matched.
struct route_parameters {
    std::span<const std::string> names;
    std::vector<std::string_view> values;
};

class exchange {
public:
    exchange(transport& connection, const options& settings, const context& stopping,
             const std::atomic<bool>& crowded)
        : stream(connection), reader(connection, settings),
          writer(connection, reader, stopping, crowded), timeout_(settings.handler_timeout) {}

    /// Calls the handler for the head that has been read, and passes on what it throws.
    void call(const handler& answer);

    /// Made on first use, since it costs a goroutine that watches for a hang-up.
    const context& request_context();
    /// Reading a body stops the watching.
    void resume_watching();

    transport& stream;
    request_reader reader;
    response_writer writer;
    route_parameters parameters;

private:
    void end_context() noexcept;

    interval timeout_;
    clock::time_point deadline_ = clock::time_point::max();
    std::optional<cancel_scope> scope_;
};

} // namespace gort::http::detail
