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

/// Messages that were destroyed before Redis had been told what became of them.
struct leftovers {
    std::vector<receipt> failed;
    std::vector<receipt> finished;
};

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

    /// Tickets count the messages that enter the channel, so the first `count` have left it. The
    /// clock of one that has just left starts now. So do those of the ones behind it, which are
    /// stuck only if nothing is being received.
    void note_received(std::uint64_t count) {
        const std::lock_guard hold(lock_);
        if (count <= received_) return;
        const clock::time_point now = clock::now();
        for (auto each = held_.upper_bound(received_); each != held_.end(); ++each) {
            each->second.moved = now;
        }
        received_ = count;
    }

    enum class fate : std::uint8_t { settled, failed, finished };

    void remove(std::uint64_t ticket, fate how) {
        {
            const std::lock_guard hold(lock_);
            auto node = held_.extract(ticket);
            suspects_ -= node.mapped().suspect ? 1 : 0;
            if (how != fate::settled) {
                (how == fate::failed ? left_.failed : left_.finished)
                    .push_back(std::move(node.mapped().which));
            }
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

    [[nodiscard]] std::vector<receipt> moved_since(clock::time_point start) {
        const std::lock_guard hold(lock_);
        std::vector<receipt> receipts;
        for (const auto& [ticket, each] : held_) {
            if (each.moved >= start) receipts.push_back(each.which);
        }
        return receipts;
    }

    [[nodiscard]] leftovers take_leftovers() {
        const std::lock_guard hold(lock_);
        return std::exchange(left_, {});
    }

    const stream_member member;
    const chan<unit> room_made{1};

private:
    struct entry {
        receipt which;
        clock::time_point moved;
        bool suspect;
    };

    mutex lock_;
    std::map<std::uint64_t, entry> held_;
    leftovers left_;
    std::uint64_t last_ticket_ = 0;
    std::uint64_t received_ = 0;
    int suspects_ = 0;
};

} // namespace gort::redis::detail
