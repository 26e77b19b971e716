#include "support/support.hpp"

namespace gort::test {
namespace {

TEST(Hooks, SurroundAGoroutinesCodeOnThatGoroutine) {
    local<std::string> own;
    std::string story;
    const auto teller = [&](const char* word) {
        return [&, word](const goroutine_info& one) {
            yield();
            *own += word;
            story = *own + one.name.data() + ":" + std::to_string(one.start_site.line());
        };
    };
    const goroutine_hooks first({teller("a "), teller("d ")});
    const goroutine_hooks second({teller("b "), teller("c ")});
    wait_group group;
    group.go({.name = "subject"}, [&] { *own += "body "; });
    const int line = __LINE__ - 1;
    group.wait();
    EXPECT_EQ(story, "a b body c d subject:" + std::to_string(line));
}

TEST(Hooks, SeeEachGoroutineOnceAndNoneAfterTheirEnd) {
    std::atomic<int> starts{0};
    std::atomic<int> exits{0};
    const auto burst = [] {
        wait_group group;
        for (int i = 0; i < 1000; ++i) group.go([] { yield(); });
    };
    {
        const goroutine_hooks counting({[&](auto&) { ++starts; }, [&](auto&) { ++exits; }});
        burst();
        simulate(burst);
    }
    burst();
    EXPECT_EQ(starts, 1000);
    EXPECT_EQ(exits, 1000);
}

TEST(Hooks, ComeAndGoWhileGoroutinesDo) {
    std::atomic<bool> stop{false};
    wait_group group;
    group.go([&] {
        while (!stop) run([] {});
    });
    for (int round = 0; round < 50; ++round) {
        std::atomic<bool> called{false};
        const goroutine_hooks brief({.on_exit = [&](auto&) { called = true; }});
        EXPECT_TRUE(eventually([&] { return called.load(); }));
    }
    stop = true;
}

} // namespace
} // namespace gort::test
