// What the fragments of every page take for granted. Each page's own is in context/.
#pragma once

#include <gort/gort.hpp>

#include <array>
#include <chrono>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

using namespace std::chrono_literals;

extern const gort::context ctx;
