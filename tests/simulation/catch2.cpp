// Inside Catch2, whose REQUIRE throws. The second case is meant to fail.
#include <gort/gort.hpp>

#include <catch2/catch.hpp>

namespace {

int first_to_arrive() {
    const gort::chan<int> arrivals(2);
    for (const int id : {1, 2}) gort::go([arrivals, id] { arrivals.send(id); });
    return arrivals.recv().value_or(0);
}

} // namespace

TEST_CASE("assertions hold in every schedule") {
    REQUIRE_FALSE(gort::explore({.runs = 50}, [] { REQUIRE(first_to_arrive() > 0); }));
}

TEST_CASE("a failed assertion ends the search") {
    if (const auto bug = gort::explore([] { REQUIRE(first_to_arrive() == 1); })) FAIL(*bug);
}

TEST_CASE("later cases still run") {
    REQUIRE(gort::simulate(first_to_arrive) > 0);
}
