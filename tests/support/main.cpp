// Usage: PROGRAM [GoogleTest flags] [FILE], where FILE picks the tests of one source file.
// GORT_SKIP_TESTS holds patterns of those to leave out.
#include "support/support.hpp"

#include <cstdlib>
#include <iostream>

namespace gort::test {
namespace {

class leftover_check : public testing::EmptyTestEventListener {
    void OnTestEnd(const testing::TestInfo& /*test*/) override {
        // A goroutine may still be on its way out just after the wait for it has returned.
        if (eventually([this] { return live_goroutines() <= blamed_; })) return;
        ADD_FAILURE() << live_goroutines() - blamed_ << " goroutines were left behind";
        blamed_ = live_goroutines();
    }

    std::size_t blamed_ = 0;
};

std::string filter_for(std::string_view file) {
    std::string filter;
    const testing::UnitTest& all = *testing::UnitTest::GetInstance();
    for (int i = 0; i < all.total_test_suite_count(); ++i) {
        const testing::TestSuite& suite = *all.GetTestSuite(i);
        for (int j = 0; j < suite.total_test_count(); ++j) {
            const testing::TestInfo& test = *suite.GetTestInfo(j);
            if (std::string_view(test.file()).ends_with(file)) {
                filter.append(suite.name()).append(".").append(test.name()).append(":");
            }
        }
    }
    return filter;
}

} // namespace
} // namespace gort::test

int main(int argc, char** argv) {
    // This style starts the program afresh for a death test; a fork would lose gort's threads.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    testing::InitGoogleTest(&argc, argv);
    if (argc > 1 && GTEST_FLAG_GET(filter) == "*") {
        const std::string filter = gort::test::filter_for(argv[1]);
        if (filter.empty()) {
            std::cerr << "no tests in " << argv[1] << '\n';
            return 2;
        }
        const char* skipped = std::getenv("GORT_SKIP_TESTS");
        GTEST_FLAG_SET(filter, skipped != nullptr ? filter + '-' + skipped : filter);
    }
    testing::UnitTest::GetInstance()->listeners().Append(new gort::test::leftover_check);
    return RUN_ALL_TESTS();
}
