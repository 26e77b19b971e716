#include "exercise.hpp"
#include "harness.hpp"

#include <random>
#include <sstream>

namespace gort::test {
namespace {

using block_kind = trace_format::block;

std::string refusal_of(std::string_view bytes) {
    const command_result result = command_on(bytes, {"summary"});
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.out, "");
    return result.errors;
}

// Never make either file again: they stand for the traces that users keep.
TEST(Reading, OpensTheKeptTraceOfVersion1) {
    const trace_file trace(kept_file("version-1.trace"));
    std::ostringstream all;
    all << trace.program << ' ' << trace.process_id << ' ' << trace.processors << ' '
        << std::llround(trace.real_time / 1e6) << ' ' << trace.duration << '\n';
    for (std::size_t index = 1; index < trace.sites.size(); ++index) {
        const source_site& site = trace.sites[index];
        all << "site " << index << ' ' << site.file << ':' << site.line << ' ' << site.function
            << '\n';
    }
    for (const loss& next : trace.losses) {
        all << "lost " << next.stream << ' ' << next.count << ' ' << next.start << ' ' << next.end
            << '\n';
    }
    for (const event& next : trace.events()) {
        all << next.time << " kind=" << +std::to_underlying(next.kind);
        const auto field = [&](const char* name, std::uint64_t value) {
            if (value != 0) all << ' ' << name << '=' << value;
        };
        field("stream", next.stream);
        field("thread", next.thread);
        field("processor", next.processor);
        field("goroutine", next.goroutine);
        field("subject", next.subject);
        field("parent", next.parent);
        field("site", next.site);
        field("wait_site", next.wait_site);
        field("queue", next.queue);
        field("object", next.object);
        field("fill", next.fill);
        field("capacity", next.capacity);
        field("local", next.local_length);
        field("global", next.global_length);
        if (next.reason != reason_kind::other) all << " reason=" << name_of(next.reason);
        if (next.wait != wait_kind::none) all << " wait=" << name_of(next.wait);
        all << (next.text.empty() ? "" : " text=") << next.text << '\n';
    }
    EXPECT_FALSE(trace.truncated);
    EXPECT_EQ(all.str(), contents_of(kept_file("version-1.txt")));
}

TEST(Reading, SortsStreamsAndTheirRestartsStably) {
    trace_writer trace;
    trace.on(2).at(30, ev::sync, {1, 0, 0}).at(40, ev::mark, {0, "c"});
    trace.on(0).at(50, ev::sync, {2, 0, 0}).at(50, ev::mark, {0, "e"});
    trace.at(10, ev::sync, {3, 0, 0}).at(10, ev::mark, {0, "b"}).at(40, ev::mark, {0, "d"});
    trace.on(3).at(-5, ev::sync, {4, 0, 0}).at(-5, ev::mark, {0, "a"});
    trace.on(2).at(50, ev::mark, {0, "f"});
    std::string order;
    for (const event& next : trace_file(memory_file(trace.finish(60)).path()).events()) {
        order += next.text;
    }
    EXPECT_EQ(order, "abcdef");
}

TEST(Reading, FollowsAClockThatChangesItsRate) {
    trace_writer trace;
    trace.block(block_kind::clock, encode_fields({trace_writer::origin + 2000, 5'004'000}));
    trace.at(-100, ev::sync, {1, 0, 0}).at(500, ev::detach).at(1500, ev::detach);
    const trace_file read(memory_file(trace.finish(3000)).path());
    const std::vector<event> events = read.events();
    EXPECT_EQ(events.at(0).time, -100);
    EXPECT_EQ(events.at(1).time, 500);
    EXPECT_EQ(events.at(2).time, 2500);
    EXPECT_EQ(read.duration, 7000);
}

TEST(Reading, OpensATraceThatIsCutAnywhereUpToItsLastWholeBlock) {
    const std::size_t begun = trace_writer().unfinished().size();
    const std::size_t first_events = trace_writer()
                                         .at(0, ev::sync, {100, 0, 0})
                                         .at(10, ev::start, {1, 1, 0})
                                         .unfinished()
                                         .size();
    const std::size_t all_events = small_trace("test").unfinished().size();
    const std::string whole = small_trace("test").finish(500);
    const std::size_t longer_sites = 9 * (std::strlen("test.cpp") - std::strlen("a.cpp"));
    for (std::size_t size = 1; size < whole.size(); ++size) {
        const std::string cut = whole.substr(0, size);
        if (size < begun + longer_sites) {
            EXPECT_TRUE(mentions(refusal_of(cut), {"cut short before it began"})) << size;
            continue;
        }
        const trace_file trace(memory_file(cut).path());
        EXPECT_TRUE(trace.truncated);
        EXPECT_EQ(trace.event_count, size >= all_events                    ? 20U
                                     : size >= first_events + longer_sites ? 2U
                                                                           : 0U);
    }
    const std::string cut = small_trace().unfinished();
    EXPECT_TRUE(mentions(command_on(cut, {"summary"}).out, {"cut short", "400ns"}));
    EXPECT_TRUE(mentions(command_on(cut, {"export", "-o-"}).errors, {"cut short"}));
    const command_result page = command_on(cut, {"view", "-o-"});
    EXPECT_EQ(page.status, 0);
    EXPECT_TRUE(mentions(page.errors + page.out, {"cut short", R"("truncated":true)"}));
}

TEST(Reading, RefusesAnyFlippedBit) {
    const std::string whole = small_trace().finish(500);
    for (std::size_t bit = 12 * 8; bit < whole.size() * 8; ++bit) {
        std::string damaged = whole;
        damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
        ASSERT_TRUE(mentions(refusal_of(damaged), {"damaged in the block at byte", "checksum"}));
    }
}

TEST(Reading, RefusesOtherFilesAndVersions) {
    EXPECT_TRUE(mentions(refusal_of(""), {"empty"}));
    EXPECT_TRUE(mentions(refusal_of("{}"), {"not a gort trace"}));
    EXPECT_TRUE(mentions(refusal_of("\x89PNG\r\n\x1a\n and so on"), {"not a gort trace"}));
    std::string newer = small_trace().finish(500);
    EXPECT_TRUE(mentions(refusal_of(newer + newer), {"damaged"}));
    EXPECT_TRUE(mentions(refusal_of(newer + "x"), {"after its end"}));
    newer[8] = 2;
    EXPECT_TRUE(mentions(refusal_of(newer), {"format version 2", "use a newer one"}));
    for (const auto& [path, why] : {std::pair{kept_file(""), "not a regular file"},
                                    std::pair{kept_file("absent"), "No such file"}}) {
        EXPECT_TRUE(mentions(message_of<bad_trace>([&] { trace_file{path}; }), {path, why}));
    }
}

TEST(Reading, NamesWhatIsWrongInsideABlock) {
    const std::string sync = encode_fields({2, ev::sync, 5, 1, 1, 1});
    const std::pair<std::string, const char*> cases[] = {
        {encode_fields({2, ev::detach, 5}), "does not begin with a sync"},
        {sync + encode_fields({99, 0}), "no kind of event 99"},
        {sync + encode_fields({ev::attach, 0, 1026}), "no processor 1026"},
        {sync + encode_fields({ev::suspend, 0, 16}), "no reason 16"},
        {sync + encode_fields({ev::park, 0, 16, 0, 0}), "no wait 16"},
        {sync + encode_fields({ev::end, 0, 10}), "no site 10"},
        {sync + encode_fields({ev::run, 0, 1}), "middle of a value"},
        {sync + encode_fields({ev::mark, 0, 0, 1'000'000'000'000}), "text runs past"},
        {sync + encode_fields({ev::detach, UINT64_MAX}), "time has more than 64 bits"},
        {std::string(11, '\xff'), "number has more than 64 bits"},
        {std::string(trace_format::largest_payload + 1, 'x'), "too large"}};
    for (const auto& [payload, why] : cases) {
        const std::string bytes = trace_writer().block(block_kind::events, payload).finish(9);
        EXPECT_TRUE(mentions(refusal_of(bytes), {"damaged", why}));
    }
    EXPECT_TRUE(mentions(refusal_of(trace_writer().block(block_kind{8}, "").finish(9)),
                         {"no kind of block 8"}));
}

TEST(Reading, SurvivesMutations) {
    const std::string seeds[] = {contents_of(kept_file("version-1.trace")),
                                 small_trace("<\x1b>").lose(3, 90, 120).finish(500), long_trace(9)};
    std::mt19937 random(1);
    int opened = 0;
    int refused = 0;
    for (int round = 0; round < 3000; ++round) {
        std::string bytes = seeds[round % 3];
        for (auto edits = 1 + random() % 3; edits > 0; --edits) {
            // Small values are the kinds, ids and reasons that make sense in the wrong place.
            bytes[random() % bytes.size()] = static_cast<char>(random() % (round % 2 ? 256 : 24));
        }
        if (round % 7 == 0) bytes.resize(random() % bytes.size());
        if (round % 10 != 0) mend_checksums(bytes);
        try {
            ++(exercise(bytes) ? opened : refused);
        } catch (const std::exception& error) {
            FAIL() << "round " << round << ": " << error.what();
        }
    }
    EXPECT_GT(opened, 300);
    EXPECT_GT(refused, 300);
}

} // namespace
} // namespace gort::test
