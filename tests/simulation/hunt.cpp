// explore finds every classic bug, and accuses no mended twin.
#include "simulation/classic_bugs.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

TEST(ClassicBugs, EachIsFoundWithinAThousandRunsAndReplays) {
    for (const classic_bug& bug : classic_bugs()) {
        const auto program = [&] { bug.program(false); };
        for (std::uint64_t seed = 1; seed <= 5; ++seed) {
            const failure found =
                explore({.runs = 1000, .seed = seed}, program).value_or(failure());
            ASSERT_NE(found.report, "") << bug.name << " was missed from seed " << seed;
            EXPECT_EQ(found.kind, bug.symptom) << bug.name << '\n' << found;
            EXPECT_THROW(simulate({.seed = found.seed}, program), simulation_error) << bug.name;
        }
    }
}

TEST(ClassicBugs, NoTwinIsAccused) {
    for (const classic_bug& bug : classic_bugs()) {
        EXPECT_EQ(explore({.runs = 1000}, [&] { bug.program(true); }).value_or(failure()).report,
                  "")
            << bug.name;
    }
}

} // namespace
} // namespace gort::test
