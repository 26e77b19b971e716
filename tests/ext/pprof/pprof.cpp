#include "monitoring/work.hpp"
#include "support/support.hpp"

#include <gort/pprof.hpp>

#include <unistd.h>

#include <cstdio>

namespace gort::test {
namespace {

/// What Go's reader makes of it.
std::string read_by_pprof(const profile& taken, const std::string& options) {
    const std::string path = "test-" + std::to_string(getpid()) + ".pprof";
    pprof::save(taken, path);
    const std::string command =
        "env -u GOROOT \"${GO:-go}\" tool pprof " + options + ' ' + path + " 2>&1";
    std::FILE* const output = popen(command.c_str(), "re");
    std::string text;
    for (int one = 0; (one = std::fgetc(output)) != EOF;) text += static_cast<char>(one);
    EXPECT_EQ(pclose(output), 0) << text;
    unlink(path.c_str());
    return text;
}

TEST(Pprof, KeepsEveryPartOfAProfile) {
    profile taken;
    taken.kind = profile_kind::blocked_time;
    taken.duration = 3s;
    const auto address = reinterpret_cast<std::uintptr_t>(&planted::hot_function);
    taken.locations = {{address, {{"inlined", "a.hpp", 7}, {"holder", "a.cpp", 12}}},
                       {0, {{"[further callers]", "", 0}}}};
    taken.samples = {{{0, 1}, "mutex", 3, 1500ms}, {{1}, "", 0, 5ns}};
    EXPECT_TRUE(mentions(read_by_pprof(taken, "-raw"),
                         {"contentions/count delay/nanoseconds", "Duration: 3s",
                          "3 1500000000: 1 2", "state:[mutex]", "M=1 inlined a.hpp:7",
                          "holder a.cpp:12", "[further callers]", "gort-monitoring-tests"}));
}

TEST(Pprof, WritesAProfileWithNoSamples) {
    EXPECT_TRUE(mentions(read_by_pprof({}, "-raw"), {"goroutine/count"}));
}

TEST(Pprof, SaysWhyItCannotSave) {
    EXPECT_TRUE(mentions(message_of<std::system_error>([] { pprof::save({}, "no/such/place"); }),
                         {"no/such/place", "No such file"}));
    EXPECT_TRUE(mentions(message_of<std::system_error>([] { pprof::save({}, "/dev/full"); }),
                         {"No space"}));
}

} // namespace
} // namespace gort::test
