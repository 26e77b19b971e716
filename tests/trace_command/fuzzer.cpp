// The target for libFuzzer; see the script `fuzz`.
#include "exercise.hpp"
#include "writer.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    std::string bytes(data, data + size);
    if (gort::test::exercise(bytes)) return 0;
    gort::test::mend_checksums(bytes); // or next to nothing would reach the decoder
    gort::test::exercise(bytes);
    return 0;
}
