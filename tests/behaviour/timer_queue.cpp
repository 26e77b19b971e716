// A processor's heap of timers, against a sorted set, on a clock that the test moves.
#include "support/support.hpp"

#include "sched/runtime_call.hpp"
#include "sched/timer_queue.hpp"

#include <deque>
#include <random>
#include <set>

namespace gort::test {
namespace {

using detail::nanos;

class noting_entry final : public detail::timer_entry {
public:
    explicit noting_entry(std::vector<noting_entry*>& fired) : fired_(fired) {}

    nanos due = 0;

private:
    bool claim() noexcept override { return true; }
    void fire(detail::runtime_call& /*call*/) noexcept override { fired_.push_back(this); }

    std::vector<noting_entry*>& fired_;
};

struct timer_rig {
    explicit timer_rig(std::size_t count) {
        while (entries.size() < count) entries.emplace_back(fired);
    }

    void add(noting_entry& entry, nanos due) {
        queue.add(entry, entry.due = due);
        model.emplace(due, &entry);
    }

    void cancel(noting_entry& entry) {
        EXPECT_EQ(entry.cancel(), model.erase({entry.due, &entry}) == 1);
    }

    /// Checks that they fire in order, and returns how many did.
    std::size_t fire(nanos now) {
        for (detail::runtime_call call(detail::mobility::stays); queue.earliest() <= now;) {
            queue.fire_due(call, now);
        }
        for (noting_entry* entry : fired) {
            EXPECT_LE(entry->due, now);
            EXPECT_EQ(entry->due, model.empty() ? -1 : model.begin()->first);
            EXPECT_EQ(model.erase({entry->due, entry}), 1U);
        }
        return std::exchange(fired, {}).size();
    }

    std::vector<noting_entry*> fired;
    std::deque<noting_entry> entries;
    std::set<std::pair<nanos, noting_entry*>> model;
    detail::timer_queue queue;
};

TEST(TimerQueue, MatchesASortedSetAsItGrowsAndShrinks) {
    timer_rig rig(10'000);
    std::mt19937 random(1); // NOLINT(cert-msc32-c, cert-msc51-cpp): repeatable
    nanos now = 0;
    for (const unsigned adding : {90U, 50U, 0U, 2U, 99U, 10U, 0U}) {
        for (int step = 0; step < 30'000; ++step) {
            noting_entry& entry = rig.entries[random() % rig.entries.size()];
            rig.cancel(entry);
            if (random() % 100 < adding) {
                rig.add(entry, now + (static_cast<nanos>(random() % 500) * detail::millisecond));
            }
            if (step % 300 == 0) rig.fire(now += detail::millisecond);
            if (step % 1000 == 0) rig.queue.trim();
            const nanos first = rig.model.empty() ? detail::never : rig.model.begin()->first;
            ASSERT_EQ(rig.queue.earliest(), first);
        }
    }
    rig.fire(now + detail::second);
    EXPECT_TRUE(rig.model.empty());
}

TEST(TimerQueue, OnlyAThickBunchPutsOffTheNextAndANewTimerIsNotPutOff) {
    timer_rig rig(100);
    for (nanos due = 0; noting_entry & entry : rig.entries) rig.add(entry, ++due);
    EXPECT_EQ(rig.fire(10), 10U);
    EXPECT_EQ(rig.queue.earliest(), 11);
    EXPECT_EQ(rig.fire(80), 70U);
    EXPECT_EQ(rig.queue.earliest(), 80 + (250 * detail::microsecond));
    rig.add(rig.entries.front(), 90);
    EXPECT_EQ(rig.fire(90), 11U);
    rig.queue.forget_all();
}

} // namespace
} // namespace gort::test
