// The cancellation tree, with its deadlines, causes, values, callbacks and stop tokens.
#include "support/support.hpp"

#include <malloc.h>

namespace gort::test {
namespace {

std::exception_ptr because(const char* reason) {
    return std::make_exception_ptr(std::runtime_error(reason));
}

std::string cause_of(const context& ended) {
    return message_of<std::exception>([&] { ended.throw_if_done(); });
}

bool is_closed(const recv_chan<unit>& done) {
    return error_of(done.try_recv()) == errc::closed;
}

struct request_id {
    int number;
};

TEST(Context, BackgroundIsNeverDone) {
    const context background;
    EXPECT_FALSE(background.err());
    EXPECT_FALSE(background.cause());
    EXPECT_FALSE(background.deadline());
    EXPECT_EQ(background.done(), nullptr);
    EXPECT_EQ(background.value<request_id>(), nullptr);
    EXPECT_FALSE(background.stop_token().stop_possible());
}

TEST_FROM_ALL(Context, CancelReachesDescendantsOnly) {
    const cancel_scope root = with_cancel({});
    const cancel_scope sibling = with_cancel(root);
    const cancel_scope middle = with_cancel(root);
    const context valued = with_value(middle, request_id{1});
    const cancel_scope leaf = with_timeout(valued, 1h);
    const recv_chan<unit> done = leaf.done();
    crew waiters;
    waiters.park([&] { EXPECT_FALSE(done.recv()); });

    middle.cancel();
    middle.cancel();
    EXPECT_EQ(valued.err(), errc::cancelled);
    EXPECT_EQ(leaf.err(), errc::cancelled);
    EXPECT_EQ(leaf.done(), done);
    EXPECT_TRUE(is_closed(middle.done()));
    EXPECT_FALSE(root.err());
    EXPECT_FALSE(sibling.err());
}

TEST(Context, ScopeCancelsWhenDestroyedOrAssignedTo) {
    context first;
    context second;
    {
        cancel_scope scope = with_cancel({});
        first = scope;
        cancel_scope moved = std::move(scope);
        scope.cancel();
        EXPECT_FALSE(first.err());
        moved = with_cancel({});
        EXPECT_TRUE(first.err());
        second = moved;
        static_cast<context&>(moved) = context();
        EXPECT_FALSE(second.err());
    }
    EXPECT_TRUE(second.err());
}

TEST(Context, FirstCancellationFixesErrorAndCause) {
    const cancel_scope parent = with_cancel({});
    const cancel_scope early = with_cancel(parent);
    const cancel_scope late = with_cancel(parent);
    early.cancel(because("early"));
    parent.cancel(because("parent"));
    late.cancel(because("late"));
    const cancel_scope born_done = with_timeout(parent, 0s, because("expired"));
    EXPECT_EQ(cause_of(early), "early");
    EXPECT_EQ(cause_of(late), "parent");
    EXPECT_EQ(cause_of(born_done), "parent");
    EXPECT_EQ(born_done.err(), errc::cancelled);
}

TEST_FROM_ALL(Context, DeadlineEndsTheSubtreeWithItsCause) {
    const cancel_scope parent = with_timeout({}, 2ms, because("too slow"));
    const cancel_scope child = with_timeout(parent, 1h, because("dropped"));
    EXPECT_EQ(child.deadline(), parent.deadline());
    child.done().recv();
    EXPECT_GE(clock::now(), parent.deadline());
    EXPECT_EQ(parent.err(), errc::deadline_exceeded);
    EXPECT_EQ(child.err(), errc::deadline_exceeded);
    EXPECT_EQ(cause_of(child), "too slow");
}

TEST(Context, DeadlineCauseServesOnlyOnExpiry) {
    const cancel_scope by_hand = with_timeout({}, 1h, because("expired"));
    by_hand.cancel();
    EXPECT_EQ(cause_of(by_hand), "cancelled");

    const cancel_scope past = with_deadline({}, clock::time_point::min(), because("expired"));
    EXPECT_EQ(past.err(), errc::deadline_exceeded);
    EXPECT_EQ(cause_of(past), "expired");

    const cancel_scope endless = with_timeout({}, std::chrono::years::max());
    EXPECT_FALSE(endless.deadline());
    EXPECT_FALSE(endless.err());
}

TEST(Context, ValuesAreFoundByTypeAndOutliveCancellation) {
    const context outer = with_value(with_value({}, request_id{1}), std::make_unique<int>(5));
    const cancel_scope scope = with_timeout(outer, 1h);
    const context inner = with_value(scope, request_id{2});
    const context unbound = without_cancel(inner);
    const cancel_scope below_unbound = with_cancel(unbound);
    scope.cancel();
    EXPECT_EQ(scope.value<request_id>()->number, 1);
    EXPECT_EQ(unbound.value<request_id>()->number, 2);
    EXPECT_EQ(**inner.value<std::unique_ptr<int>>(), 5);
    EXPECT_EQ(inner.value<int>(), nullptr);
    EXPECT_EQ(unbound.done(), nullptr);
    EXPECT_FALSE(unbound.deadline());
    EXPECT_FALSE(below_unbound.err());
}

TEST_FROM_ALL(Context, ErrAndDoneAgreeWhileCancelRuns) {
    for (int round = 0; round < 300; ++round) {
        const cancel_scope scope = with_cancel({});
        const recv_chan<unit> done = scope.done();
        crew canceller;
        canceller.start([&] { scope.cancel(); });
        for (bool ended = false; !ended; yield()) {
            const bool failed_before = static_cast<bool>(scope.err());
            ended = is_closed(done);
            ASSERT_TRUE(ended ? static_cast<bool>(scope.err()) : !failed_before);
        }
    }
}

TEST_FROM_ALL(Context, EachOfSeveralCancellersFindsAllDone) {
    for (int round = 0; round < 30; ++round) {
        std::vector<cancel_scope> tree;
        tree.push_back(with_cancel({}));
        for (std::size_t i = 1; i < 1000; ++i) tree.push_back(with_cancel(tree[i / 3]));
        crew cancellers;
        cancellers.start([&] { tree[1].cancel(); });
        for (int i = 0; i < 2; ++i) {
            cancellers.start([&] {
                tree[0].cancel();
                EXPECT_TRUE(std::ranges::all_of(tree, [](auto& one) { return !!one.err(); }));
            });
        }
    }
}

TEST_FROM_ALL(Context, ChildrenComeAndGoWhileTheParentEnds) {
    for (int round = 0; round < 20; ++round) {
        const cancel_scope root = with_timeout({}, 200us);
        crew makers;
        for (int i = 0; i < 3; ++i) {
            makers.start([&] {
                const cancel_scope kept = with_cancel(root);
                for (int made = 0; !kept.err(); ++made) {
                    const cancel_scope request = with_timeout(root, made % 8 * 1us);
                    const cancel_scope child = with_cancel(request);
                    if (made % 16 == 7) child.done().recv();
                }
            });
        }
    }
}

TEST_FROM_ALL(Context, ABusyParentStillReachesEveryChildAndIsFreed) {
    for (int round = 0; round < 20; ++round) {
        const auto value = std::make_shared<int>(round);
        {
            const cancel_scope root = with_timeout(with_value({}, value), 1h);
            crew makers;
            for (int i = 0; i < 3; ++i) {
                makers.start([&] {
                    std::vector<cancel_scope> children;
                    for (int made = 0; made < 400; ++made) {
                        const bool born_done = static_cast<bool>(root.err());
                        children.push_back(with_cancel(root));
                        ASSERT_TRUE(!born_done || children.back().err());
                        if (made == 100 + (round * 10)) root.cancel(because("root"));
                    }
                    for (const cancel_scope& child : children) {
                        ASSERT_EQ(child.cause(), root.cause());
                        ASSERT_EQ(child.deadline(), root.deadline());
                        ASSERT_EQ(*child.value<std::shared_ptr<int>>(), value);
                    }
                });
            }
        }
        ASSERT_EQ(value.use_count(), 1);
    }
}

TEST(Context, AMillionDeepOrWideNeedsNoStack) {
    for (const bool deep : {true, false}) {
        run({.stack_size = min_stack_size}, [deep] {
            std::vector<cancel_scope> tree;
            tree.reserve(1'000'001);
            tree.push_back(with_cancel({}));
            while (tree.size() != tree.capacity()) {
                tree.push_back(with_cancel(deep ? tree.back() : tree.front()));
            }
            const context last = tree.back();
            tree.front().cancel();
            EXPECT_TRUE(std::ranges::all_of(tree, [](auto& one) { return !!one.err(); }));
            tree.clear();
        });
    }
}

TEST(Context, ALongLivedParentDoesNotGrow) {
    const cancel_scope root = with_cancel({});
    const auto churn = [&] {
        for (int i = 0; i < 20'000; ++i) {
            const cancel_scope request = with_timeout(root, 1h);
            const cancel_callback callback(root, [] {});
            static_cast<void>(request.done());
            static_cast<void>(root.stop_token());
        }
        return mallinfo2().uordblks;
    };
    const std::size_t before = churn();
    EXPECT_LT(churn(), before + 20'000);
}

TEST_FROM_ALL(CancelCallback, RunsOnceOnAGoroutineThatCancelDoesNotWaitFor) {
    const cancel_scope scope = with_cancel({});
    const chan<int> runs;
    const cancel_callback before(scope, [&] { runs.send(1); });
    scope.cancel();
    const cancel_callback after(scope, [&] { runs.send(2); });
    EXPECT_FALSE(before.stop());
    EXPECT_EQ(*runs.recv() + *runs.recv(), 3);
}

TEST_FROM_ALL(CancelCallback, EitherStopsOrRuns) {
    for (int round = 0; round < 200; ++round) {
        const cancel_scope scope = with_cancel({});
        int outcomes = 0;
        {
            const cancel_callback callback(scope, [&] { ++outcomes; });
            crew canceller;
            canceller.start([&] { scope.cancel(); });
            for (int turn = 0; turn < round % 4; ++turn) yield();
            if (callback.stop()) ++outcomes;
            EXPECT_FALSE(callback.stop());
        }
        ASSERT_EQ(outcomes, 1);
    }
}

TEST(CancelCallback, MayBeDetachedOrDestroyItsOwnHandle) {
    const cancel_scope scope = with_cancel({});
    const chan<unit> ran;
    std::optional<cancel_callback> handle;
    handle.emplace(scope, [&, ran] {
        handle.reset();
        ran.send({});
    });
    cancel_callback(scope, [ran] { ran.send({}); }).detach();
    scope.cancel();
    ran.recv();
    ran.recv();

    const auto capture = std::make_shared<int>();
    cancel_callback({}, [capture] {}).detach();
    EXPECT_EQ(capture.use_count(), 1);
}

TEST_FROM_ALL(StopToken, CarriesCancellationBothWays) {
    std::stop_source source;
    const cancel_scope from_token = with_stop_token({}, source.get_token());
    const cancel_scope child = with_cancel(from_token);
    const std::stop_token token = child.stop_token();
    bool called = false;
    const std::stop_callback callback(token, [&] { called = true; });
    EXPECT_FALSE(token.stop_requested());

    source.request_stop();
    EXPECT_EQ(child.err(), errc::cancelled);
    EXPECT_TRUE(called);
    EXPECT_TRUE(from_token.stop_token().stop_requested());
    EXPECT_TRUE(with_stop_token({}, token).err());
}

} // namespace
} // namespace gort::test
