#include "support/process.hpp"

#include "support/support.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iostream>

namespace gort::test {
namespace {

class report_matcher {
public:
    using is_gtest_matcher = void;

    explicit report_matcher(const ending& expected) : expected_(&expected) {}

    bool MatchAndExplain(const std::string& report, std::ostream* /*explanation*/) const {
        return mentions(report, expected_->says) &&
               (expected_->never_says.empty() || !report.contains(expected_->never_says));
    }
    void DescribeTo(std::ostream* out) const {
        *out << "says " << testing::PrintToString(expected_->says);
        if (!expected_->never_says.empty()) *out << " but not \"" << expected_->never_says << '"';
    }
    void DescribeNegationTo(std::ostream* out) const { *out << "is not the expected report"; }

private:
    const ending* expected_;
};

[[noreturn]] void run_as_child(const std::function<void()>& body) {
    const rlimit no_core_file{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core_file);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    body();
    // GoogleTest prints nothing here, but the parent shows what goes to standard error.
    const testing::TestResult& outcome =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < outcome.total_part_count(); ++i) std::cerr << outcome.GetTestPartResult(i);
    std::_Exit(outcome.Failed() ? 1 : 0);
}

} // namespace

void expect_ending(const ending& expected, const std::function<void()>& body) {
    EXPECT_EXIT(run_as_child(body), expected.status, report_matcher(expected));
}

void in_fresh_process(const std::function<void()>& body) {
    expect_ending({.status = testing::ExitedWithCode(0), .says = {}}, body);
}

bool is_fatal(int wait_status) {
    return WIFSIGNALED(wait_status) &&
           (WTERMSIG(wait_status) == SIGABRT || WTERMSIG(wait_status) == SIGSEGV);
}

void set_environment(const char* name, const char* value) {
    ASSERT_EQ(::setenv(name, value, 1), 0);
}

void with_each_guard_method(const std::function<void(const std::function<void()>& choose)>& test) {
    {
        SCOPED_TRACE("default guards");
        test([] { ::unsetenv("GORT_STACK_GUARD"); });
    }
    SCOPED_TRACE("mprotect guards");
    test([] { set_environment("GORT_STACK_GUARD", "mprotect"); });
}

std::size_t memory_figure(const std::string& name) {
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with(name + ':')) return std::stoul(line.substr(name.size() + 1)) * 1024;
    }
    throw std::runtime_error("/proc/self/status has no " + name);
}

std::chrono::nanoseconds processor_time() {
    timespec used{};
    ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

} // namespace gort::test
