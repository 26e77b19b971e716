#include "support/support.hpp"

namespace gort::test {
namespace {

TEST_FROM_ALL(Local, EachPartyHasItsOwnValueAcrossParks) {
    const local<int> slot(5);
    *slot = -1;
    crew parties;
    for (int id = 0; id < 20; ++id) {
        parties.start([&, id] {
            EXPECT_EQ(std::exchange(*slot, id), 5);
            for (int round = 0; round < 20; ++round) {
                sleep_for(10us);
                ASSERT_EQ(*slot, id);
            }
        });
    }
    parties.join();
    EXPECT_EQ(*slot, -1);
}

TEST(Local, NextGoroutineOnTheSameRecordStartsAfresh) {
    const local<std::unique_ptr<int>> slot;
    for (int round = 0; round < 100; ++round) {
        run([&] { EXPECT_FALSE(std::exchange(*slot, std::make_unique<int>())); });
    }
}

TEST_FROM_ALL(Local, ValuesEndNewestFirstBeforeTheJoinAndMayWaitAndUseOthers) {
    std::string order;
    const local<std::string> name("a");
    const local<std::shared_ptr<void>> first;
    const local<std::shared_ptr<void>> second;
    const local<std::shared_ptr<void>> late;
    crew party;
    party.start([&] {
        *name = "b";
        first->reset(&order, [&](void*) { order += "first "; });
        second->reset(&order, [&](void*) {
            sleep_for(1ms);
            order += *name + " second ";
            late->reset(&order, [&](void*) { order += "late "; });
        });
    });
    party.join();
    EXPECT_EQ(order, "b second late first ");
}

TEST_FROM_ALL(Local, ConstructorThatThrowsIsTriedAgain) {
    int calls = 0;
    const local<std::atomic<int>> slot(std::in_place, [&] {
        if (++calls == 1) throw std::range_error("");
        return std::atomic<int>(calls);
    });
    EXPECT_THROW(*slot, std::range_error);
    EXPECT_EQ(*slot, 2);
    EXPECT_EQ(*slot, 2);
}

TEST_FROM_ALL(Local, ValuesOfDestroyedLocalsDoNotPileUp) {
    const auto counted = std::make_shared<int>();
    for (int round = 0; round < 10'000; ++round) {
        const local<std::shared_ptr<int>> brief;
        ASSERT_FALSE(std::exchange(*brief, counted));
    }
    EXPECT_LT(counted.use_count(), 100);
}

} // namespace
} // namespace gort::test
