// An HTTP server for episodes to call, and the least of a client.
#pragma once

#include "network.hpp"

#include <gort/http.hpp>

#include <atomic>

namespace soak {

/// POST /echo       answers with the body
/// POST /check      reads letters() piece by piece, and answers with their number
/// GET  /text/SIZE  streams letters(SIZE), in pieces of ?piece=SIZE
/// GET  /moved      redirects to /text/9
/// GET  /endless    streams until the client has gone
/// GET  /hang       answers once its context is done
/// GET  /refuse     throws an http::error of 418
/// GET  /fail       throws something else
class site {
public:
    site();
    /// Requires that every handler has returned, and that only /fail was logged.
    ~site();

    /// No timeout passes, unless the episode changes it.
    http::options settings;
    http::handler pages;
    std::atomic<int> begun{0};

private:
    std::atomic<int> ended_{0};
    std::atomic<int> unlogged_{0};
};

struct page {
    int status;
    std::string body;
};

void send_request(const net::connection& server, const std::string& method_and_target,
                  std::string_view body = {});
/// Of an answer that has a Content-Length.
page read_page(net::reader& input);

} // namespace soak
