// Each goroutine has its own floating-point mode.
#include "support/support.hpp"

#include <cfenv>

namespace gort::test {
namespace {

/// On x86-64, fegetround() reads only one of the two control words.
void expect_rounding(int mode) {
    EXPECT_EQ(std::fegetround(), mode);
    const volatile double tiny = 1e-30;
    const volatile double sum = 1 + tiny;
    EXPECT_EQ(sum > 1, mode == FE_UPWARD);
}

TEST(FloatMode, FollowsItsGoroutineAndReachesNoOther) {
    wait_group group;
    for (int i = 0; i < 300; ++i) {
        group.go([i] {
            expect_rounding(FE_TONEAREST);
            const int own = i % 2 == 0 ? FE_UPWARD : FE_TONEAREST;
            std::fesetround(own); // and it ends so
            for (int wait = 0; wait < i % 3; ++wait) sleep_for(10us);
            expect_rounding(own);
        });
    }
}

} // namespace
} // namespace gort::test
