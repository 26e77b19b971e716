#include "command.hpp"
#include "harness.hpp"

#include <cstdlib>
#include <sstream>

namespace gort::test {
namespace {

TEST(CommandLine, SaysWhatIsWrongWithItsUse) {
    const std::pair<lines, const char*> cases[] = {
        {{"draw"}, "no command \"draw\""},
        {{"summary", "extra"}, "one trace file"},
        {{"summary", "--colour"}, "no option --colour"},
        {{"summary", "--fps=3"}, "--fps is an option of view"},
        {{"view"}, "-o FILE"},
        {{"view", "-o-", "--fps=0"}, "from 1 to 240"},
        {{"export", "--format=xml"}, "perfetto or edges"},
        {{"summary", "--from=3"}, "a time such as"},
        {{"summary", "--from=nans"}, "a time such as"},
        {{"summary", "--from=-1s"}, "a time such as"},
        {{"summary", "--from=2ms", "--to=1000us"}, "must be after"},
        {{"\x1b[2J"}, "\\u001b[2J"}};
    for (const auto& [words, why] : cases) {
        const command_result result = command_on(small_trace().finish(500), words);
        EXPECT_EQ(result.status, 2) << why;
        EXPECT_TRUE(mentions(result.errors, {why}));
    }
    EXPECT_TRUE(mentions(command_on(small_trace().finish(500), {"summary", "--from=1s"}).errors,
                         {"past the end", "500ns"}));
    EXPECT_TRUE(command_on("", {"--help"}).out.starts_with("Usage"));
}

TEST(CommandLine, WritesAFileButNeverOverTheTrace) {
    const std::string bytes = small_trace().finish(500);
    const memory_file output("earlier");
    EXPECT_EQ(command_on("junk", {"view", "-o", output.path()}).status, 1);
    EXPECT_EQ(contents_of(output.path()), "earlier");
    EXPECT_EQ(command_on(bytes, {"view", "-o", output.path()}).status, 0);
    EXPECT_EQ(contents_of(output.path()), command_on(bytes, {"view", "-o-"}).out);
    EXPECT_TRUE(mentions(command_on(bytes, {"view", "-o", kept_file("absent/page")}).errors,
                         {"cannot write", "No such file"}));

    const memory_file trace(bytes);
    std::ostringstream out;
    EXPECT_EQ(run_command({"export", trace.path(), "-o", trace.path()}, {out, out}), 2);
    EXPECT_EQ(contents_of(trace.path()), bytes);
}

TEST(CommandLine, FailsIfItsOutputDoes) {
    struct : std::streambuf {
    } takes_nothing;
    std::ostream out(&takes_nothing);
    std::ostringstream errors;
    EXPECT_EQ(run_command({"summary", kept_file("version-1.trace")}, {out, errors}), 1);
    EXPECT_TRUE(mentions(errors.str(), {"cannot write the output"}));
}

TEST(CommandLine, SaysWhyItCannotViewWithoutTheViewer) {
    std::ostringstream out;
    EXPECT_EQ(run_command({"view", kept_file("version-1.trace"), "-o-"}, {out, out}), 1);
    EXPECT_TRUE(mentions(out.str(), {"without the viewer", "GORT_BUILD_VIEWER"}));
}

TEST(CommandLine, ShowsProgressOnLargeFilesOnly) {
    const memory_file file(long_trace(20'000));
    const auto progress = [&](const char* option, bool terminal, std::uint64_t large_file) {
        std::ostringstream out;
        std::ostringstream errors;
        run_command({"summary", file.path(), option},
                    {out, errors, false, terminal, "", large_file});
        return errors.str();
    };
    EXPECT_TRUE(mentions(progress("--top=1", false, 1000), {"checking 50%\n", "replaying 50%\n"}));
    EXPECT_TRUE(progress("--top=1", true, 1000).ends_with("%\r\x1b[K"));
    EXPECT_EQ(progress("--quiet", true, 1000), "");
    EXPECT_EQ(progress("--top=1", true, 100'000'000), "");
}

TEST(CommandLine, TakesAWindowInLessMemoryThanTheFileHas) {
    const std::string bytes = long_trace(300'000);
    ASSERT_GT(bytes.size(), 15'000'000U);
    const memory_file file(bytes);
    const memory_file output;
    const auto summarise = [&](const std::string& span) {
        const std::string line = "ulimit -d 8000 && '" GORT_TRACE_COMMAND "' summary -q " + span +
                                 file.path() + " >" + output.path() + " 2>&1";
        const int status = std::system(line.c_str());
        return contents_of(output.path()) + (status == 0 ? "" : "failed");
    };
    EXPECT_TRUE(
        mentions(summarise("--from=29ms --to=29.1ms "), {"events: 9,000, goroutines: 1,001"}));
    EXPECT_TRUE(mentions(summarise(""), {"out of memory", "failed"}));
}

} // namespace
} // namespace gort::test
