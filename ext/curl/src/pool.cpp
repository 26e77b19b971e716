#include "pool.hpp"

#include "http_text.hpp"
#include "openssl_exit.hpp"

#include <limits>
#include <stdexcept>

namespace gort::curl::detail {
namespace {

constexpr std::int64_t seats_in_a_lane = 128;

client_options checked(client_options options) {
    if (options.timeout <= clock::duration::zero() ||
        options.connect_timeout <= clock::duration::zero() ||
        options.idle_timeout <= clock::duration::zero())
        throw std::invalid_argument("gort: a client's timeouts must be positive");
    if (!ext::is_header_value(options.user_agent))
        throw std::invalid_argument("gort: user_agent holds a control character");
    if (options.ca_file.contains('\0'))
        throw std::invalid_argument("gort: ca_file holds a null character");
    return options;
}

[[gnu::constructor(101)]] void before_any_use_of_openssl() noexcept {
    ext::keep_openssl_during_exit();
}

} // namespace

// A limit on connections is kept by one multi handle, which must then have all the transfers.
pool::lane::lane(const client_options& chosen)
    : server(chosen),
      seats(chosen.max_connections_per_host == 0 ? seats_in_a_lane
                                                 : std::numeric_limits<std::int64_t>::max()) {}

pool::pool(client_options chosen) : options(checked(std::move(chosen))) {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (started != CURLE_OK)
        throw std::system_error(make_error_code(started), "gort: cannot start libcurl");
}

result<pool::seat> pool::take_seat() {
    const std::lock_guard hold(lock_);
    for (lane& each : lanes_) {
        if (each.seats.try_acquire())
            return seat{each.server, semaphore_guard(each.seats, 1, std::adopt_lock)};
    }
    try {
        lane& added = lanes_.emplace_back(options);
        return seat{added.server, semaphore_guard(added.seats)};
    } catch (const std::system_error& failure) { // no descriptor is left
        return std::unexpected(failure.code());
    }
}

} // namespace gort::curl::detail
