#include "support/support.hpp"

#include <gort/prometheus.hpp>

#include <cmath>

namespace gort::test {
namespace {

using prometheus::registry;
constexpr auto bare = prometheus::runtime_metrics::omitted;

TEST(Prometheus, WritesEachKindOfMetric) {
    registry metrics(bare);
    const auto replies = metrics.add_counters("replies_total", "Sent.", {"route", "code"});
    replies.with({"/a", "200"}).add();
    replies.with({"/a", "200"}).add(1234567);
    replies.with({"/gone", "404"}).add();
    EXPECT_TRUE(replies.remove({"/gone", "404"}));
    EXPECT_FALSE(replies.remove({"/gone", "404"}));
    const auto level = metrics.add_gauge("level", "Two\nlines, \"quotes\" and a \\.");
    level.set(2);
    level.subtract(2.5);
    const auto times = metrics.add_histograms("time_seconds", "T.", {"job"}, {0.0001, 1, INFINITY});
    for (const auto time : {0ms, 1000ms, 1500ms}) times.with({"x"}).observe(time);
    const auto ratio = metrics.compute_gauge("ratio", "R.", [] { return NAN; });
    const auto sizes = metrics.compute_gauges("sizes", "S.", {"pool"}, [](const auto& report) {
        report({"a"}, 1);
        report({"b"}, -INFINITY);
        report({"a"}, 2);
    });
    EXPECT_EQ(metrics.text(), R"(# HELP level Two\nlines, "quotes" and a \\.
# TYPE level gauge
level -0.5
# HELP ratio R.
# TYPE ratio gauge
ratio NaN
# HELP replies_total Sent.
# TYPE replies_total counter
replies_total{route="/a",code="200"} 1234568
# HELP sizes S.
# TYPE sizes gauge
sizes{pool="a"} 3
sizes{pool="b"} -Inf
# HELP time_seconds T.
# TYPE time_seconds histogram
time_seconds_bucket{job="x",le="0.0001"} 1
time_seconds_bucket{job="x",le="1"} 2
time_seconds_bucket{job="x",le="+Inf"} 3
time_seconds_sum{job="x"} 2.5
time_seconds_count{job="x"} 3
)");
}

TEST(Prometheus, KeepsLabelValuesAsText) {
    registry metrics(bare);
    const auto seen = metrics.add_counters("seen_total", "S.", {"name"});
    seen.with({"\"} 1\nforged{a=\"\\"}).add();
    seen.with({"é語😀"}).add();
    for (const char* broken : {"\xff\xfe\xfd", "\xed\xa0\x80", "\xe0\x80\x80", "\xf0\x9f\x98"}) {
        seen.with({broken}).add();
    }
    EXPECT_TRUE(
        mentions(metrics.text(), {R"(seen_total{name="\"} 1\nforged{a=\"\\"} 1)",
                                  "{name=\"é語😀\"} 1\n", "{name=\"\ufffd\ufffd\ufffd\"} 4\n"}));
}

TEST(Prometheus, RefusesWhatWouldSpoilAScrape) {
    registry metrics;
    const auto times = metrics.add_histogram("time", "T.");
    const auto hits = metrics.add_counters("hits_total", "H.", {"a"});
    const auto refused = [](const char* why, const std::function<void()>& action) {
        EXPECT_TRUE(mentions(message_of<std::invalid_argument>(action), {why}));
    };
    for (const char* name : {"", "9a", "a-b"})
        refused("a name has", [&] { metrics.add_gauge(name, ""); });
    refused("time_sum is taken", [&] { metrics.add_gauge("time_sum", ""); });
    refused("the runtime's", [&] { metrics.add_gauge("gort_threads", ""); });
    refused("the runtime's", [&] { metrics.add_gauge("process_open_fds", ""); });
    refused("\"a:b\" must", [&] { metrics.add_gauges("g", "", {"a:b"}); });
    refused("reserved", [&] { metrics.add_gauges("g", "", {"__name__"}); });
    refused("reserved", [&] { metrics.add_histograms("h", "", {"le"}); });
    refused("twice", [&] { metrics.add_gauges("g", "", {"a", "b", "a"}); });
    refused("above the one before", [&] { metrics.add_histogram("h", "", {1, 1}); });
    refused("empty", [&] { static_cast<void>(metrics.compute_gauge("g", "", nullptr)); });
    refused("needs 1 label values, not 2", [&] { hits.with({"a", "b"}).add(); });
    refused("cannot grow", [&] { hits.with({"a"}).add(-1); });
    refused("not a number", [&] { times.observe(NAN); });
}

TEST(Prometheus, BoundsAFamilyAndLosesNoCount) {
    registry metrics(bare);
    const auto seen = metrics.add_counters("seen_total", "S.", {"id"});
    for (std::size_t id = 0; id < prometheus::max_series + 5; ++id)
        seen.with({std::to_string(id)}).add();
    seen.with({"0"}).add();
    const std::string text = metrics.text();
    EXPECT_EQ(std::ranges::count(text, '{'), prometheus::max_series + 1);
    EXPECT_TRUE(mentions(text, {"{id=\"_overflow\"} 5\n", "{id=\"0\"} 2\n"}));
}

TEST_FROM_ALL(Prometheus, CountsFromManyAtOnce) {
    registry metrics(bare);
    const auto hits = metrics.add_counters("hits_total", "H.", {"key"});
    crew others;
    for (int member = 0; member < 4; ++member) {
        others.start([&] {
            for (int i = 0; i < 1000; ++i) {
                hits.with({std::to_string(i % 10)}).add();
                hits.with({"half"}).add(0.5);
                if (i % 100 == 0) static_cast<void>(metrics.text());
            }
        });
    }
    others.join();
    EXPECT_EQ(hits.with({"7"}).value(), 400);
    EXPECT_EQ(hits.with({"half"}).value(), 2000);
}

// Additions that collide move to a stripe for each core, and with() to a handle for each.
TEST(Prometheus, BusySeriesLoseNothingAndOutliveTheirRemoval) {
    registry metrics(bare);
    const auto hits = metrics.add_counters("hits_total", "H.", {"key"});
    const auto sizes =
        metrics.add_histogram("size", "S.", prometheus::exponential_buckets(1, 2, 7));
    const auto load = [&] {
        double last = 0;
        for (int round = 0; round < 500; ++round) {
            const prometheus::counter hit = hits.with({"a"});
            for (int i = 0; i < 100; ++i) {
                hit.add();
                hit.add(0.5);
                sizes.observe(i % 2 == 0 ? 1 : 99);
            }
            EXPECT_GT(hit.value(), last);
            last = hit.value();
        }
    };
    {
        std::array<std::jthread, 4> threads;
        for (std::jthread& each : threads) each = std::jthread(load);
    }
    EXPECT_TRUE(mentions(metrics.text(),
                         {"{key=\"a\"} 300000\n", "{le=\"1\"} 100000\n", "{le=\"64\"} 100000\n",
                          "size_sum 10000000\n", "size_count 200000\n"}));
    const prometheus::counter kept = hits.with({"a"});
    EXPECT_TRUE(hits.remove({"a"}));
    kept.add();
    EXPECT_EQ(kept.value(), 300'001);
    EXPECT_EQ(hits.with({"a"}).value(), 0);
}

TEST(Prometheus, EndsARegistrationOnlyAfterTheScrapeThatUsesIt) {
    registry metrics(bare);
    const chan<double> value;
    auto kept = metrics.compute_gauge("slow", "S.", [&] { return value.recv().value_or(0); });
    crew others;
    others.park([&] { EXPECT_TRUE(mentions(metrics.text(), {"slow 7\n"})); });
    others.park([&] { kept = {}; });
    value.send(7);
    others.join();
    EXPECT_EQ(metrics.text(), "");
    kept = metrics.compute_counter("slow", "The name is free again.", [] { return 1; });
}

} // namespace
} // namespace gort::test
