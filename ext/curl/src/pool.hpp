// What the handles of one client share.
//
// To begin or end a transfer, libcurl searches all the connections of its multi handle. So each
// driver takes a bounded number, and more drivers start as they are needed, which also lets a busy
// client use several cores. The earliest with room is chosen, since its connections are warm.
#pragma once

#include "driver.hpp"
#include "lookup_limiter.hpp"

#include <gort/mutex.hpp>
#include <gort/semaphore.hpp>

#include <deque>

namespace gort::curl::detail {

class pool {
public:
    /// It must not outlive the pool.
    struct seat {
        driver& server;
        semaphore_guard taken;
    };

    explicit pool(client_options chosen);

    [[nodiscard]] result<seat> take_seat();

    const client_options options;
    lookup_limiter lookups;

private:
    struct lane {
        explicit lane(const client_options& chosen);
        driver server;
        semaphore seats;
    };

    mutex lock_;
    std::deque<lane> lanes_;
};

} // namespace gort::curl::detail
