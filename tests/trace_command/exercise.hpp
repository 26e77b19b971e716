// What must hold for any bytes at all. The fuzzer and the mutation test share it.
#pragma once

#include <string_view>

namespace gort::test {

/// False if the bytes are refused. Otherwise it makes every output, of the whole trace and of a
/// window, and throws std::logic_error if one breaks a promise.
bool exercise(std::string_view bytes);

} // namespace gort::test
