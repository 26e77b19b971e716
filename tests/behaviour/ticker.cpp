#include "support/support.hpp"

namespace gort::test {
namespace {

clock::time_point next_tick(const ticker& source) {
    return source.channel().recv().value_or(clock::time_point());
}

TEST_FROM_ALL(Ticker, KeepsToItsGridAndIsNeverEarly) {
    constexpr auto period = 700us;
    const clock::time_point start = clock::now();
    const ticker beat(period);
    const clock::time_point first = next_tick(beat);
    EXPECT_GE(first, start + period);
    clock::time_point previous = first;
    for (int i = 0; i < 10; ++i) {
        const clock::time_point tick = next_tick(beat);
        EXPECT_GE(clock::now(), tick);
        EXPECT_GT(tick, std::exchange(previous, tick));
        EXPECT_EQ((tick - first) % period, 0ns);
    }
}

TEST_SIMULATED(Ticker, SlowReaderGetsOneTickWithTheEarliestMissedTime) {
    const ticker beat(1ms);
    const clock::time_point made = clock::now();
    sleep_for(5ms);
    EXPECT_EQ(beat.channel().size(), 0U);
    EXPECT_EQ(beat.channel().capacity(), 0U);
    EXPECT_EQ(beat.channel().try_recv(), made + 1ms);
    EXPECT_EQ(next_tick(beat), made + 6ms);
}

TEST_SIMULATED(Ticker, NoStaleTickAfterStopOrReset) {
    const ticker beat(100us);
    sleep_for(1ms);
    beat.stop();
    EXPECT_EQ(error_of(beat.channel().try_recv()), errc::would_block);
    EXPECT_EQ(select(on_recv(beat.channel()), on_timeout(1ms)), 1U);
    beat.reset(100us);
    sleep_for(1ms);
    beat.reset(1h);
    EXPECT_EQ(error_of(beat.channel().try_recv()), errc::would_block);
}

TEST_SIMULATED(Ticker, ResetRevivesItOnANewGrid) {
    const ticker beat(1h);
    beat.stop();
    clock::time_point first;
    crew reader;
    reader.park([&] { first = next_tick(beat); });
    const clock::time_point before = clock::now();
    beat.reset(1ms);
    reader.join();
    EXPECT_EQ(first, before + 1ms);
    EXPECT_EQ(next_tick(beat), before + 2ms);
}

TEST_FROM_ALL(Ticker, GivesEachTickToOneOfItsReaders) {
    const ticker beat(200us);
    std::array<clock::time_point, 12> ticks;
    crew readers;
    for (clock::time_point& tick : ticks) readers.start([&] { tick = next_tick(beat); });
    readers.join();
    std::ranges::sort(ticks);
    EXPECT_EQ(std::ranges::adjacent_find(ticks), ticks.end());
}

TEST_SIMULATED(Ticker, RejectsAPeriodOfZeroOrLess) {
    const ticker beat(100us);
    for (const auto period : {0s, -1s}) {
        EXPECT_TRUE(mentions(message_of<std::invalid_argument>([&] { const ticker bad(period); }),
                             {"period"}));
        EXPECT_THROW(beat.reset(period), std::invalid_argument);
    }
    EXPECT_TRUE(beat.channel().recv());
}

TEST_SIMULATED(Ticker, WithAnOverflowingPeriodNeverTicks) {
    const ticker beat(std::chrono::years::max());
    EXPECT_EQ(select(on_recv(beat.channel()), on_timeout(1ms)), 1U);
}

} // namespace
} // namespace gort::test
