#include "output/outputs.hpp"
#include "harness.hpp"

#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>
#include <zlib.h>

#include <sstream>

namespace gort::test {
namespace {

using document = nlohmann::json;
using numbers = std::vector<std::uint64_t>;

const std::string hostile = "</script><!--\"\\ 名前 שם \x1b[2J\r\n\x7f\u009b\u202e\u202c\xff\xc3";
const std::string hostile_mended = hostile.substr(0, hostile.size() - 2) + "\ufffd\ufffd";

document data_in(const std::string& page) {
    const std::string opening = R"(<p><script type="application/json" id="gort-trace-data">)";
    EXPECT_TRUE(page.starts_with(opening));
    const std::size_t end = page.find('<', opening.size());
    EXPECT_EQ(page.substr(end), "</script></p>");
    return document::parse(page.substr(opening.size(), end - opening.size()));
}

numbers column_of(const document& table, const char* name) {
    const std::string text = table["columns"][name]["data"];
    EXPECT_EQ(text.size() % 4, 0U);
    std::vector<Bytef> deflated;
    unsigned bits = 0;
    for (std::size_t index = 0; index < text.size() && text[index] != '='; ++index) {
        const std::string_view digits =
            "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        bits = bits << 6 | static_cast<unsigned>(digits.find(text[index]));
        if (index % 4 != 0) deflated.push_back(static_cast<Bytef>(bits >> (6 - index % 4 * 2)));
    }
    const std::string type = table["columns"][name]["type"];
    const std::size_t width = std::stoul(type.substr(1)) / 8;
    numbers values(table["length"].get<std::size_t>());
    std::vector<Bytef> bytes(values.size() * width);
    uLongf size = bytes.size();
    EXPECT_EQ(uncompress(bytes.data(), &size, deflated.data(), deflated.size()), Z_OK);
    EXPECT_EQ(size, bytes.size());
    for (std::size_t index = 0; index < values.size(); ++index) {
        std::uint64_t& value = values[index];
        std::memcpy(&value, &bytes[index * width], width);
        if (type == "f64") value = static_cast<std::uint64_t>(std::bit_cast<double>(value));
    }
    return values;
}

TEST(Page, HoldsTheRowsAndTables) {
    const document page = data_in(
        command_on(small_trace().finish(500), {"view", "-o-", "--fps=12", "--caption=c"}).out);
    const document expected = document::parse(R"({"title": "worker", "caption": "c", "fps": 12,
        "pid": 42, "startedAt": 1700000000000, "processors": 2, "duration": 500, "events": 20,
        "truncated": false, "initialRows": 0, "threads": [0, 100, 101],
        "marks": [{"row": 10, "time": 260, "goroutine": 2, "text": 1, "site": 7}]})");
    for (const auto& [key, value] : expected.items()) EXPECT_EQ(page[key].dump(), value.dump());
    const std::pair<const char*, numbers> rows[] = {
        {"delta", {10, 10, 10, 10, 10, 10, 40, 100, 0, 50, 10, 40, 10, 40, 50}},
        {"kind", {0, 0, 1, 0, 2, 0, 0, 3, 0, 3, 5, 0, 0, 4, 0}},
        {"goroutine", {1, 1, 1, 2, 1, 1, 2, 2, 1, 2, 2, 2, 1, 1, 1}},
        {"state", {1, 2, 0, 1, 0, 3, 2, 0, 1, 0, 0, 6, 2, 0, 6}},
        {"place", {2, 3, 0, 1, 0, 4, 3, 0, 1, 0, 0, 0, 3, 0, 0}},
        {"processor", {0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}},
        {"thread", {1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2}},
        {"reason", {0, 0, 15, 0, 15, 15, 0, 15, 2, 15, 15, 15, 2, 15, 15}},
        {"wait", {0, 0, 0, 0, 0, 2, 0, 0, 2, 0, 0, 0, 0, 0, 0}},
        {"site", {1, 0, 2, 3, 4, 4, 0, 6, 6, 6, 7, 3, 0, 8, 1}},
        {"actor", {0, 0, 0, 1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0}},
        {"source", {0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0}},
        {"channel", {0, 0, 1, 0, 1, 1, 0, 1, 1, 1, 0, 0, 0, 1, 0}},
        {"value", {0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0}},
        {"extra", {0, 0, 0, 0, 0, 0, 3, 1, 0, 0, 0, 0, 0, 0, 0}}};
    for (const auto& [name, values] : rows)
        EXPECT_EQ(column_of(page["rows"], name), values) << name;
    EXPECT_EQ(column_of(page["goroutines"], "parent"), (numbers{0, 0, 1}));
    EXPECT_EQ(column_of(page["channels"], "fullTime"), (numbers{0, 200}));
    EXPECT_EQ(column_of(page["regions"], "end"), numbers{270});
    EXPECT_EQ(page["delays"][0].dump(),
              R"({"duration":110,"goroutine":1,"reason":2,"row":8,"start":200})");
    EXPECT_EQ(page["times"][1].dump(),
              R"({"count":1,"site":4,"startSite":1,"state":3,"total":140,"wait":2})");
}

TEST(Page, WidensAColumnWithoutChangingIt) {
    const numbers gaps{1, 255, 256, 65'535, 65'536, 0xffff'ffff, 0x1'0000'0000, 7};
    trace_writer trace;
    trace.at(0, ev::sync, {1, 0, 0});
    std::int64_t time = 0;
    for (const std::uint64_t gap : gaps) {
        trace.at(time += static_cast<std::int64_t>(gap), ev::mark, {0, ""});
    }
    const document page = data_in(command_on(trace.finish(time), {"view", "-o-"}).out);
    EXPECT_EQ(column_of(page["rows"], "delta"), gaps);
}

TEST(Page, OffersAWindowThatFitsWhenItWouldBeTooLarge) {
    const std::string bytes = long_trace(1000);
    const trace_file trace(memory_file(bytes).path());
    const auto refusal = [&](const page_options& limits) {
        return message_of<std::runtime_error>(
            [&] { static_cast<void>(page_data({trace, {1000, trace.duration}}, limits)); });
    };
    EXPECT_TRUE(mentions(refusal({.title = "", .caption = "", .most_events = 900}),
                         {"at most 900 events", "has 9,001", "--from 1us --to 11us"}));
    const document page =
        data_in(command_on(bytes, {"view", "-o-", "--from=1us", "--to=11us"}).out);
    EXPECT_EQ(page["events"].get<int>(), 900);
    EXPECT_EQ(page["initialRows"].get<int>(), 1);
    EXPECT_TRUE(mentions(refusal({.title = "", .caption = "", .most_bytes = 4000}),
                         {"at most 4,000 bytes", "--from 1us --to "}));
}

TEST(Page, KeepsHostileTextsAsText) {
    const document page = data_in(
        command_on(small_trace(hostile).finish(500), {"view", "-o-", "--title", hostile}).out);
    const std::uint64_t name = column_of(page["goroutines"], "name").at(2);
    for (const document& text :
         {page["texts"][name], page["texts"][1], page["title"], page["program"]}) {
        EXPECT_EQ(text.get<std::string>(), hostile_mended);
    }
}

TEST(Summary, PrintsItsTables) {
    EXPECT_EQ(command_on(small_trace("w").finish(500), {"summary"}).out,
              R"(w, process 42, from 0ns to 500ns
events: 20, goroutines: 2, processors: 2

Time by start site
  goroutines  running   ready  waiting  detached  started at
           1   200 ns   60 ns        -         -  w.cpp:3
           1   130 ns  120 ns   140 ns         -  w.cpp:1

Time by wait
   total  waits    mean  for   at       started at
  140 ns      1  140 ns  send  w.cpp:4  w.cpp:1

Worst scheduling delays
   delay   from  after    started at  goroutine
  110 ns  200ns  receive  w.cpp:1     goroutine #1
   60 ns   40ns  spawn    w.cpp:3     w #2
   10 ns   10ns  spawn    w.cpp:1     goroutine #1

Channels
  channels  capacity  sends  receives    full   empty  made at
         1         1      2         2  200 ns  120 ns  w.cpp:2
)");
    EXPECT_TRUE(mentions(command_on(small_trace().finish(500), {"summary", "--top=1"}).out,
                         {"and 1 more"}));
}

TEST(Summary, EscapesWhatWouldCommandATerminal) {
    const std::string text = command_on(small_trace(hostile).finish(500), {"summary"}).out;
    EXPECT_TRUE(mentions(text, {R"(名前 שם \u001b[2J\r\n\u007f\u009b\u202e\u202c)"
                                "\ufffd\ufffd #2"}));
    for (const char* raw : {"\x1b", "\r", "\x7f", "\u009b", "\xe2\x80\xae", "\xff"}) {
        EXPECT_FALSE(text.contains(raw));
    }
}

TEST(Edges, AreALineOfJsonEach) {
    const lines words{"export", "--format=edges"};
    EXPECT_EQ(
        command_on(small_trace("w").finish(500), words).out,
        R"({"time":10,"from":null,"from_name":null,"to":1,"to_name":null,"reason":"spawn","wait":null,"site":"w.cpp:1","thread":100}
{"time":40,"from":1,"from_name":null,"to":2,"to_name":"w","reason":"spawn","wait":null,"site":"w.cpp:3","thread":101}
{"time":200,"from":2,"from_name":"w","to":1,"to_name":null,"reason":"receive","wait":"send","site":"w.cpp:6","thread":101}
)");
    const std::string last =
        command_on(small_trace(hostile).finish(500), {words[0], words[1], "--from=150ns"}).out;
    EXPECT_EQ(document::parse(last)["from_name"].get<std::string>(), hostile_mended);
    EXPECT_EQ(document::parse(last)["time"].get<int>(), 200);
    EXPECT_EQ(
        std::ranges::count_if(last, [](unsigned char next) { return next < 32 || next > 126; }), 1);
}

/// The fields of a protobuf message, by number.
struct message_fields {
    explicit message_fields(const std::string& bytes) {
        for (protozero::pbf_reader in(bytes); in.next();) {
            const std::uint32_t tag = in.tag();
            if (in.wire_type() == protozero::pbf_wire_type::length_delimited) {
                texts[tag] = in.get_string();
            } else {
                values[tag] = in.wire_type() == protozero::pbf_wire_type::varint ? in.get_uint64()
                                                                                 : in.get_fixed64();
            }
        }
    }
    std::map<std::uint32_t, std::string> texts;
    std::map<std::uint32_t, std::uint64_t> values;
};

/// The events of each track, by its name.
std::map<std::string, lines> perfetto_tracks(const std::string& bytes) {
    std::map<std::uint64_t, std::string> names;
    std::map<std::string, lines> tracks;
    for (protozero::pbf_reader in(bytes); in.next(1);) {
        message_fields packet(in.get_string());
        if (packet.texts.contains(60)) {
            message_fields track(packet.texts[60]);
            names[track.values[1]] = track.texts[2];
            continue;
        }
        message_fields next(packet.texts.at(11));
        std::ostringstream line;
        line << packet.values.at(8) << ' ' << " []!="[next.values.at(9)] << next.texts[23];
        if (next.values.contains(30)) line << next.values[30];
        if (next.values.contains(47)) line << " >" << next.values[47];
        if (next.values.contains(48)) line << " <" << next.values[48];
        tracks[names.at(next.values.at(11))].push_back(line.str());
    }
    return tracks;
}

TEST(Perfetto, HasSlicesCountersAndAFlowForEachWakeUp) {
    auto tracks = perfetto_tracks(command_on(small_trace("w").finish(500), {"export", "-o-"}).out);
    EXPECT_EQ(tracks["processor 1"], (lines{"20 [goroutine #1", "60 ]", "100 [w #2", "300 ]",
                                            "310 [goroutine #1", "400 ]"}));
    EXPECT_EQ(tracks["thread 100"], lines{"10 !start goroutine #1 >1"});
    EXPECT_EQ(tracks["goroutine #1"],
              (lines{"10 [runnable: spawn", "20 ]", "20 [running <1", "40 !start w #2 >2", "60 ]",
                     "60 [waiting: send", "200 ]", "200 [runnable: receive", "310 ]",
                     "310 [running <3", "400 ]"}));
    EXPECT_EQ(tracks["w #2"], (lines{"40 [runnable: spawn", "100 ]", "100 [running <2",
                                     "200 !wake goroutine #1 >3", "260 !w", "300 ]"}));
    EXPECT_EQ(tracks["w #2 regions"], (lines{"110 [w", "270 ]"}));
    EXPECT_EQ(tracks["channel 1, w.cpp:2"], (lines{"30 =0", "50 =1", "250 =0"}));
    EXPECT_EQ(tracks["global queue"], (lines{"20 =0", "100 =3", "310 =0"}));

    EXPECT_TRUE(perfetto_tracks(command_on(small_trace(hostile).finish(500), {"export", "-o-"}).out)
                    .contains(hostile_mended + " #2"));
}

} // namespace
} // namespace gort::test
