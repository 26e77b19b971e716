// Small programs with one classic concurrency bug each. With `mended` they are correct.
#pragma once

#include <gort/simulate.hpp>

#include <span>

namespace gort::test {

struct classic_bug {
    const char* name;
    failure_kind symptom;
    void (*program)(bool mended);
};

std::span<const classic_bug> classic_bugs();

} // namespace gort::test
