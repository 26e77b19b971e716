// A short, seeded run of the fuzzer's target, and requests made at random that must arrive intact.
#include "client.hpp"
#include "support/support.hpp"

#include <random>
#include <sstream>

namespace gort::test {
namespace {

class dice {
public:
    std::size_t below(std::size_t limit) { return engine_() % limit; }
    std::string bytes(std::size_t least, std::size_t most) {
        std::string text(least + below(most - least + 1), ' ');
        for (char& each : text) each = static_cast<char>(1 + below(255));
        return text;
    }

private:
    std::mt19937 engine_{1};
};

std::string in_hex(std::size_t number) {
    return (std::ostringstream() << std::hex << number).str();
}

std::string escaped(std::string_view text) {
    std::string out;
    for (const char each : text)
        out += '%' + in_hex(256U + static_cast<unsigned char>(each)).substr(1);
    return out;
}

TEST(HttpFuzz, MutatedRequests) {
    const std::vector<std::string> samples{
        get_of("/a/x%2Fy/c/d/e?f=g+h&i=%41&&j"), post_of("body", "http://h:80/p?q"),
        chunked_post("3;a=\"b\"\r\nabc\r\n1\r\nd\r\n0\r\nT: u\r\n\r\n"),
        "PUT /{a}/{b...} HTTP/1.0\r\nConnection: keep-alive\r\nContent-Length: 1\r\n\r\nx"};
    constexpr std::string_view marks = "\r\n \t:;/%.?\"{}0f";
    dice roll;
    for (int run = 0; run < 1500; ++run) {
        std::string input = samples[roll.below(4)];
        input += samples[roll.below(4)];
        for (std::size_t edits = roll.below(4); edits > 0; --edits) {
            const std::size_t at = roll.below(input.size());
            const std::array<std::string, 3> choices{
                roll.bytes(0, 1), std::string(marks.substr(roll.below(marks.size()), 1)),
                input.substr(roll.below(input.size()), 30)};
            const std::size_t removed = roll.below(3);
            input.replace(at, removed, choices[roll.below(3)]);
        }
        ASSERT_NO_THROW(check_any_input(input)) << testing::PrintToString(input);
    }
}

TEST(HttpFuzz, SoundRequestsArriveIntact) {
    http::router routes;
    routes.post("/{first}/{rest...}", [](http::request& request, http::response& response) {
        const std::string body(request.body()); // first, so that the views must outlast it
        response.send(std::string(request.param("first")) + '|' +
                      std::string(request.param("rest")) + '|' +
                      request.query("a b").value_or("none") + '|' + body);
    });
    dice roll;
    for (std::uint64_t run = 0; run < 100; ++run) {
        std::string input;
        std::vector<std::string> expected(3);
        for (std::string& text : expected) {
            std::array<std::string, 3> parts;
            for (std::string& part : parts) {
                part = roll.bytes(1, 40);
                std::ranges::replace(part, '.', '/');
                text += part + '|';
            }
            const std::string target =
                '/' + escaped(parts[0]) + '/' + escaped(parts[1]) + "?a+b=" + escaped(parts[2]);
            input += head_of("POST", target, "Transfer-Encoding: chunked\r\n");
            for (std::size_t chunks = roll.below(5); chunks > 0; --chunks) {
                const std::string data = roll.bytes(1, roll.below(4) == 0 ? 20'000 : 20);
                input += in_hex(data.size()) + "\r\n" + data + "\r\n";
                text += data;
            }
            input += "0\r\n\r\n";
        }
        std::vector<std::string> bodies;
        for (const reply& each : replies_in(converse(routes, input, {}, run)))
            bodies.push_back(each.body);
        ASSERT_TRUE(bodies == expected) << "run " << run;
    }
}

} // namespace
} // namespace gort::test
