// Protocol code in a simulation. The network's own tests also run on a memory pair.
#include "support/support.hpp"

#include <gort/net.hpp>

namespace gort::test {
namespace {

std::string report_of(const std::function<void()>& body) {
    return explore({.runs = 200}, body).value_or(failure()).report;
}

void require(bool condition) {
    if (!condition) throw std::logic_error("wrong");
}

TEST(SimulatedNetwork, LinesDeadlinesAndSelectWorkOnAConnectedPair) {
    EXPECT_EQ(report_of([] {
                  const auto [client, server] = net::connected_pair().value();
                  require(client.set_no_delay(true).has_value());
                  wait_group group;
                  group.go([server] {
                      net::reader lines(server);
                      while (const auto line = lines.read_line()) {
                          sleep_for(1h);
                          require(server.write(std::string(*line) + "!\n").has_value());
                      }
                  });
                  const auto start = clock::now();
                  require(client.write("one\ntwo\n").has_value());
                  net::reader replies(client);
                  client.set_read_deadline(start + 1min);
                  require(error_of(replies.read_line()) == errc::deadline_exceeded);
                  client.set_read_deadline(clock::time_point::max());
                  require(select(net::on_readable(client), on_timeout(2h)) == 0);
                  require(replies.read_line() == "one!" && replies.read_line() == "two!");
                  require(clock::now() == start + 2h);
                  client.close();
              }),
              "");
}

TEST(SimulatedNetwork, CodeThatTakesOneReadForOneMessageIsCaught) {
    EXPECT_TRUE(mentions(report_of([] {
                             const auto [client, server] = net::memory_pair();
                             require(client.write("hello").has_value());
                             std::array<char, 16> bytes{};
                             require(server.read(bytes) == 5U);
                         }),
                         {"wrong", "goroutine 1 reads at", "network.cpp"}));
}

TEST(SimulatedNetwork, TheRealOneIsRefusedByName) {
    const auto real = net::connected_pair().value();
    const auto outside = net::memory_pair();
    const std::vector<std::pair<std::string, std::function<void()>>> uses{
        {"a real socket", [] { static_cast<void>(net::listen(net::tcp, "127.0.0.1:0")); }},
        {"a real socket", [&] { static_cast<void>(real.first.write("x")); }},
        {"a real socket", [&] { select(net::on_readable(real.first), otherwise()); }},
        {"the real name resolver", [] { static_cast<void>(net::dial(net::tcp, "localhost:1")); }},
        {"a connection from outside", [&] { static_cast<void>(outside.first.write("x")); }}};
    for (const auto& [name, use] : uses) EXPECT_TRUE(mentions(report_of(use), {"used " + name}));
}

} // namespace
} // namespace gort::test
