// The unsettled messages of one consumer. It and they share this, since either may go first.
#pragma once

#include "stream.hpp"

#include <gort/chan.hpp>
#include <gort/clock.hpp>
#include <gort/mutex.hpp>

#include <cstdint>
#include <map>
#include <mutex>
#include <tuple>

namespace gort::redis::detail {

class holdings {
public:
    explicit holdings(stream_member source) : member(std::move(source)) {}

    /// Returns a ticket, since a message whose lease ran out can be held twice.
    std::uint64_t add(const delivery& fetched) {
        const std::lock_guard hold(lock_);
        held_.emplace(++last_ticket_, entry{fetched.which, clock::now(), fetched.suspect});
        suspects_ += fetched.suspect ? 1 : 0;
        return last_ticket_;
    }

    /// One that was `dropped` has failed, and Redis has yet to be told.
    void remove(std::uint64_t ticket, bool dropped) {
        {
            const std::lock_guard hold(lock_);
            auto node = held_.extract(ticket);
            suspects_ -= node.mapped().suspect ? 1 : 0;
            if (dropped) dropped_.push_back(std::move(node.mapped().which));
        }
        std::ignore = room_made.try_send({});
    }

    [[nodiscard]] int size() {
        const std::lock_guard hold(lock_);
        return static_cast<int>(held_.size());
    }

    [[nodiscard]] bool has_suspect() {
        const std::lock_guard hold(lock_);
        return suspects_ != 0;
    }

    [[nodiscard]] std::vector<receipt> fetched_since(clock::time_point start) {
        const std::lock_guard hold(lock_);
        std::vector<receipt> receipts;
        for (const auto& [ticket, each] : held_) {
            if (each.fetched >= start) receipts.push_back(each.which);
        }
        return receipts;
    }

    [[nodiscard]] std::vector<receipt> take_dropped() {
        const std::lock_guard hold(lock_);
        return std::exchange(dropped_, {});
    }

    const stream_member member;
    const chan<unit> room_made{1};

private:
    struct entry {
        receipt which;
        clock::time_point fetched;
        bool suspect;
    };

    mutex lock_;
    std::map<std::uint64_t, entry> held_;
    std::vector<receipt> dropped_;
    std::uint64_t last_ticket_ = 0;
    int suspects_ = 0;
};

} // namespace gort::redis::detail
