// Each race and gap that docs/trace-format.md says a reader must allow for.
#include "harness.hpp"

namespace gort::test {
namespace {

using enum reason_kind;

told_story story_of(trace_writer& trace, std::optional<window> span = {}) {
    return told_story(memory_file(trace.finish(1000)).path(), span);
}

TEST(Replay, CountsTimeDelaysAndChannels) {
    trace_writer trace = small_trace();
    const told_story story = story_of(trace);
    EXPECT_EQ(story.life_of(1),
              (lines{"10 runnable spawn q0", "20 running p1", "60 waiting send",
                     "200 runnable receive q1 by 2", "310 running p1", "400 ended"}));
    lines times;
    for (const time_spent& next : story.sums.times) {
        times.push_back(std::to_string(next.start_site) + ' ' + name_of(next.state) + ' ' +
                        std::to_string(std::lround(next.total)) + '/' + std::to_string(next.count));
    }
    EXPECT_EQ(times, (lines{"3 running 200/1", "1 waiting 140/1", "1 running 130/2",
                            "1 runnable 120/2", "3 runnable 60/1"}));
    const delay worst = story.sums.delays.at(0);
    EXPECT_EQ(std::tuple(worst.start, worst.duration, worst.reason), std::tuple(200, 110, receive));
    EXPECT_EQ(story.rows.at(worst.row_number).channel, 1U);
    const channel_use use = story.sums.channels.at(1);
    EXPECT_EQ(std::tuple(use.sends, use.receives, use.full_time, use.empty_time),
              std::tuple(2U, 2U, 200, 120));
}

TEST(Replay, PutsAnEarlyWakeAfterItsPark) {
    for (const wait_kind seen_by_parker : {wait_kind::chan_recv, wait_kind::none}) {
        trace_writer trace;
        trace.on(2).at(0, ev::sync, {101, 1, 1}).at(30, ev::park, {seen_by_parker, 1, address{0}});
        trace.on(3)
            .at(0, ev::sync, {102, 2, 2})
            .at(20, ev::wake, {1, send, 2, wait_kind::chan_recv, 2});
        trace.on(4)
            .at(0, ev::sync, {103, 3, 0})
            .at(25, ev::move, {1, steal, 3})
            .at(40, ev::run, {1, 0, 0});
        EXPECT_EQ(story_of(trace).life_of(1), (lines{"0 running p1", "30 waiting receive",
                                                     "30 runnable send q3 by 2", "40 running p3"}));
    }
}

TEST(Replay, IgnoresLateMovesAndKeepsOneDelayAcrossOthers) {
    trace_writer trace;
    trace.on(2)
        .at(0, ev::sync, {101, 1, 0})
        .at(10, ev::start, {1, 1, 1})
        .at(20, ev::move, {1, steal, 2});
    trace.at(60, ev::move, {1, global_queue, 0}).at(80, ev::move, {1, global_queue, 0});
    trace.on(3).at(0, ev::sync, {102, 2, 0}).at(50, ev::run, {1, 0, 0}).at(70, ev::end, {1});
    const told_story story = story_of(trace);
    EXPECT_EQ(story.life_of(1),
              (lines{"10 runnable spawn q1", "20 runnable steal q2", "50 running p2", "70 ended"}));
    ASSERT_EQ(story.sums.delays.size(), 1U);
    EXPECT_EQ(story.sums.delays[0].duration, 40);
}

TEST(Replay, FollowsAGoroutineOffItsProcessorAndBack) {
    trace_writer trace;
    trace.on(2)
        .at(0, ev::sync, {101, 1, 1})
        .at(50, ev::detach)
        .at(51, ev::suspend, {blocking_call});
    trace.at(70, ev::attach, {2}).at(70, ev::run, {1, 0, 0});
    trace.on(0).at(0, ev::sync, {100, 0, 0}).at(20, ev::retake, {1, 101, blocking_call});
    trace.at(80, ev::retake, {1, 101, preempt}); // stale
    trace.on(3).at(25, ev::sync, {102, 1, 0}).at(30, ev::run, {2, 0, 0});
    const told_story story = story_of(trace);
    EXPECT_EQ(story.life_of(1), (lines{"0 running p1", "20 detached blocking call",
                                       "51 suspended blocking call", "70 running p2"}));
    EXPECT_EQ(story.life_of(2), lines{"30 running p1"});
}

TEST(Replay, CreditsTimersToNoGoroutine) {
    trace_writer trace;
    trace.on(2).at(0, ev::sync, {101, 1, 1}).at(10, ev::wake, {2, timer, 1, wait_kind::sleep, 1});
    trace.at(20, ev::sync, {101, 1, 0}).at(20, ev::start, {3, 1, 1}).at(20, ev::sync, {101, 1, 1});
    const told_story story = story_of(trace);
    EXPECT_EQ(story.life_of(1), lines{"0 running p1"});
    EXPECT_EQ(story.life_of(2), lines{"10 runnable timer q1"});
    EXPECT_EQ(story.life_of(3), lines{"20 runnable spawn q1"});
}

// As a flight recorder's snapshot is: incomplete before time 0, and with the census at its end.
TEST(Replay, WorksOutWhatOlderGoroutinesWereDoing) {
    trace_writer trace;
    trace.on(2).at(-90, ev::sync, {101, 1, 1});
    trace.at(-80, ev::wake, {5, send, 1, wait_kind::chan_recv, 2}); // it ran and ended unseen
    trace.at(-70, ev::region_end).at(100, ev::wake, {2, lock, 1, wait_kind::mutex, 1});
    trace.at(200, ev::end, {7}).at(210, ev::run, {4, 0, 0});
    trace.on(1).at(900, ev::sync, {0, 0, 0});
    trace.at(900, ev::exists, {2, 1, 2, wait_kind::none, 0, address{0}});
    trace.at(900, ev::exists, {3, 1, 3, wait_kind::sleep, 4, address{0}})
        .at(900, ev::name, {3, "z"});
    trace.at(900, ev::exists, {6, 4, 3, wait_kind::sleep, 4, address{0}});
    trace.at(1500, ev::exists, {7, 1, 3, wait_kind::task, 4, address{0}});
    trace.on(2).at(905, ev::start, {6, 3, 1});

    const told_story story = story_of(trace);
    EXPECT_EQ(story.life_of(7), lines{"0 waiting task"});
    EXPECT_EQ(story.sums.times.at(0).total, 1000);
    EXPECT_EQ(story.life_of(6), lines{"905 runnable spawn q1 by 4"});
    EXPECT_EQ(story.life_of(1), (lines{"0 running p1", "200 ended"}));
    EXPECT_EQ(story.life_of(2), (lines{"0 waiting mutex", "100 runnable lock q1 by 1"}));
    EXPECT_EQ(story.life_of(3), lines{"0 waiting sleep"});
    EXPECT_EQ(story.life_of(4), (lines{"0 runnable other q0", "210 running p1"}));
    EXPECT_EQ(story.life_of(5), lines{});
    EXPECT_TRUE(story.regions.empty());

    const told_story early = story_of(trace, window{10, 50});
    EXPECT_EQ(early.facts_of(1).start_site, 7U);
    EXPECT_EQ(early.facts_of(3).name, "z");
    EXPECT_EQ(early.whole.goroutines[early.facts_of(3).parent].id, 1U);
    EXPECT_TRUE(std::ranges::any_of(early.sums.times, [](const time_spent& next) {
        return next.start_site == 7 && next.state == state_kind::running && next.total == 40;
    }));
}

// What came next, on another thread, has been forgotten.
TEST(Replay, KeepsOnlyTheOlderRegionsThatAreSeenToEnd) {
    trace_writer trace;
    trace.on(2).at(-90, ev::sync, {101, 1, 1}).at(-80, ev::region_begin, {1, "ended unseen"});
    trace.at(-70, ev::region_begin, {2, "goes on"})
        .at(-60, ev::park, {wait_kind::sleep, 3, address{0}});
    trace.at(100, ev::wake, {1, timer, 3, wait_kind::sleep, 1}).at(110, ev::run, {1, 0, 0});
    trace.at(120, ev::region_begin, {4, "inner"}).at(130, ev::region_end).at(140, ev::region_end);
    const told_story story = story_of(trace);
    lines regions;
    for (const auto& [begun, end] : story.regions) {
        regions.push_back(story.whole.texts.at(begun.text) + ' ' + std::to_string(begun.depth) +
                          ' ' + std::to_string(end));
    }
    EXPECT_EQ(regions, (lines{"goes on 0 140", "inner 1 130"}));
}

TEST(Replay, TrustsTheTraceOverWhatCameBeforeIt) {
    trace_writer trace;
    trace.on(2).at(-90, ev::sync, {101, 1, 1}).at(-80, ev::send, {address{8}, 1, 1, 1});
    trace.at(-70, ev::park, {wait_kind::mutex, 2, address{0}});
    trace.on(3).at(0, ev::sync, {102, 2, 2}).at(300, ev::send, {address{8}, 1, 1, 1});
    trace.on(1).at(900, ev::sync, {0, 0, 0});
    trace.at(900, ev::exists, {1, 0, 1, wait_kind::mutex, 5, address{0}});
    const told_story story = story_of(trace);
    EXPECT_EQ(story.rows.at(0).site, 5U);
    const channel_use use = story.sums.channels.at(1);
    EXPECT_EQ(std::pair(use.full_time, use.empty_time), std::pair(0L, 300L));
}

TEST(Replay, TakesNoStateFromACensusLongAfterTheCut) {
    trace_writer trace;
    trace.on(1).at(900, ev::sync, {0, 0, 0});
    trace.at(900, ev::exists, {2, 1, 1, wait_kind::sleep, 2, address{0}});
    trace.on(2).at(0, ev::sync, {101, 1, 1}).at(100, ev::mark, {1, "last"});
    EXPECT_EQ(told_story(memory_file(trace.unfinished()).path()).life_of(2), lines{});
    EXPECT_EQ(story_of(trace).life_of(2), lines{"0 waiting sleep"});
}

TEST(Replay, EndsEveryPlainThreadsRegionsAtALossOnTheirStream) {
    trace_writer trace;
    trace.on(0).at(0, ev::sync, {100, 0, 0}).at(10, ev::region_begin, {1, "one"});
    trace.at(20, ev::sync, {200, 0, 0}).at(20, ev::region_begin, {1, "other"}).lose(2, 50, 60);
    const told_story story = story_of(trace);
    EXPECT_EQ(std::pair(story.regions.at(0).second, story.regions.at(1).second),
              std::pair(50L, 50L));
}

TEST(Replay, CountsNoTimeForAChannelThatWasClosedBeforeTheWindow) {
    trace_writer trace;
    trace.on(2).at(0, ev::sync, {101, 1, 1}).at(10, ev::send, {address{8}, 1, 1, 1});
    trace.at(20, ev::close, {address{8}, 1}).at(500, ev::receive, {address{8}, 1, 0, 1});
    EXPECT_EQ(story_of(trace, window{100, 1000}).sums.channels.at(1).full_time, 0);
}

TEST(Replay, BlamesNoDelayOnWhatALossMayHaveChanged) {
    trace_writer trace;
    trace.on(3).at(0, ev::sync, {102, 2, 9}).at(150, ev::start, {4, 1, 1});
    trace.on(2).at(0, ev::sync, {101, 1, 1}).at(10, ev::start, {2, 1, 1});
    trace.at(20, ev::region_begin, {1, "r"}).lose(77, 100, 200).at(200, ev::sync, {101, 1, 3});
    const told_story story = story_of(trace);
    EXPECT_EQ(story.life_of(1), (lines{"0 running p1", "100 unknown"}));
    EXPECT_EQ(story.life_of(2), (lines{"10 runnable spawn q1 by 1", "100 unknown"}));
    EXPECT_EQ(story.life_of(3), lines{"200 running p1"});
    EXPECT_EQ(story.life_of(4), (lines{"150 runnable spawn q1 by 9", "200 unknown"}));
    EXPECT_EQ(story.life_of(9), lines{"0 running p2"});
    EXPECT_EQ(story.regions.at(0).second, 100);
    EXPECT_EQ(story.sums.delays.at(0).duration, 90);
    EXPECT_EQ(story.sums.delays.at(1).duration, 0);
    EXPECT_TRUE(mentions(command_on(trace.finish(1000), {"summary"}).out, {"77 events were lost"}));
}

TEST(Replay, OpensAWindowWithTheStateOfThatMoment) {
    trace_writer trace = small_trace();
    const told_story story = story_of(trace, window{150, 255});
    EXPECT_EQ(story.life_of(1), (lines{"0 waiting send", "50 runnable receive q1 by 2"}));
    EXPECT_EQ(story.life_of(2), lines{"0 running p1"});
    EXPECT_EQ(story.facts_of(2).name, "worker");
    EXPECT_EQ(story.whole.events, 3U);
    const channel_facts channel = story.whole.channels.at(story.rows.at(0).channel);
    EXPECT_EQ(std::tuple(channel.site, channel.capacity, channel.initial_fill),
              std::tuple(2U, 1U, 1U));
    EXPECT_EQ(story.sums.channels.at(1).full_time, 100);
    EXPECT_EQ(std::pair(story.regions.at(0).first.start, story.regions[0].second),
              std::pair(0L, 105L));
}

TEST(Replay, TellsApartChannelsAtOneAddress) {
    const told_story story(memory_file(long_trace(3)).path());
    ASSERT_EQ(story.whole.channels.size(), 4U);
    EXPECT_EQ(story.sums.channels[3].sends, 1U);
    EXPECT_EQ(story.facts_of(3).name, "child");
}

TEST(Replay, CountsAChannelAsFullWhileASenderIsStuck) {
    trace_writer trace;
    trace.on(2).at(0, ev::sync, {101, 1, 1}).at(100, ev::send, {address{8}, 1, 2, 2});
    trace.at(110, ev::park, {wait_kind::chan_send, 1, address{8}});
    const told_story story = story_of(trace);
    EXPECT_EQ(story.whole.channels.at(1).initial_fill, 1U);
    EXPECT_EQ(story.sums.channels.at(1).full_time, 900);
}

} // namespace
} // namespace gort::test
