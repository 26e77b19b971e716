#include "sockets.hpp"

namespace gort::test {
namespace {

/// A reader of `text`, which arrives `step` bytes at a time.
net::reader reading(std::string_view text, std::size_t step, std::size_t limit) {
    const auto [near, far] = must(net::connected_pair(net::unix_packet));
    for (std::size_t at = 0; at < text.size(); at += step) must(near.write(text.substr(at, step)));
    return net::reader(far, limit);
}

TEST(Reader, FindsLinesHoweverTheyAreSplit) {
    for (const std::size_t step : {1U, 2U, 3U, 100U}) {
        net::reader lines = reading("one\r\n\nfour\r\na\rb\nrest", step, 4);
        for (const char* line : {"one", "", "four", "a\rb"}) EXPECT_EQ(lines.read_line(), line);
        EXPECT_EQ(code_of(lines.read_line()), net::errc::truncated);
        EXPECT_EQ(lines.buffered(), "rest");
        lines.discard(99);
        EXPECT_EQ(code_of(lines.read_line()), net::errc::end_of_stream);
    }
}

TEST(Reader, FindsLongDelimitersAndThenReadsWhatFollows) {
    for (const std::size_t step : {1U, 2U, 5U, 100U}) {
        net::reader input = reading("a\r\nb\r\n\r\nbody!", step, 4);
        EXPECT_EQ(input.read_until("\r\n\r\n"), "a\r\nb");
        std::string body(4, '\0');
        must(input.read_exactly(body));
        EXPECT_EQ(body, "body");
        EXPECT_EQ(input.read_exactly(body).error().message(),
                  "the stream ended too soon after 1 bytes");
        EXPECT_THROW(static_cast<void>(input.read_until("")), std::invalid_argument);
    }
}

TEST(Reader, RefusesOneByteTooMany) {
    for (const std::size_t step : {1U, 100U}) {
        for (const char* text : {"12345\n", "12345\r\n", "123456"}) {
            EXPECT_EQ(code_of(reading(text, step, 4).read_line()), net::errc::too_long) << text;
        }
        EXPECT_EQ(code_of(reading("12345--", step, 4).read_until("--")), net::errc::too_long);
    }
}

TEST(Reader, GrowsForALongLineButNotForAnEndlessOne) {
    const link ends = tcp_link();
    const std::string line(net::reader::default_limit, 'x');
    crew partners;
    partners.start([&] { std::ignore = ends.near.write(line + '\n' + std::string(1 << 20, 'y')); });
    net::reader lines(ends.far);
    EXPECT_TRUE(lines.read_line() == line);
    EXPECT_EQ(code_of(lines.read_line()), net::errc::too_long);
    EXPECT_LE(lines.buffered().size(), 2 * line.size());
    ends.far.close();
}

TEST(Reader, GoesOnWithTheSameLineAfterATimeout) {
    const link ends = tcp_link();
    net::reader lines(ends.far);
    must(ends.near.write("hal"));
    const cancel_scope brief = with_timeout({}, 5ms);
    EXPECT_EQ(code_of(lines.read_line(brief)), errc::deadline_exceeded);
    must(ends.near.write("ves\n"));
    net::reader moved = std::move(lines);
    EXPECT_EQ(moved.read_line(), "halves");
}

} // namespace
} // namespace gort::test
