#pragma once

#include <gtest/gtest.h>

namespace simulation_page {

struct cache {
    explicit cache(gort::interval lifetime);
    void put(const std::string&, int);
    std::optional<int> get(const std::string&);
};

void transfer_both_ways();

} // namespace simulation_page
