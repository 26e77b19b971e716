#pragma once

#include <gort/pprof.hpp>
#include <gort/prometheus.hpp>

namespace monitoring_page {

extern gort::clock::time_point began;

void work();

} // namespace monitoring_page
