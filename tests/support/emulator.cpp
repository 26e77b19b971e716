// A death test starts its program afresh, which under an emulator must go through that again.
#include <unistd.h>

#include <array>
#include <cstddef>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int execv(const char* /*path*/, char* const arguments[]) noexcept {
    std::array<char*, 64> command{const_cast<char*>(GORT_EMULATOR)};
    for (std::size_t i = 0; arguments[i] != nullptr && i + 2 < command.size(); ++i) {
        command[i + 1] = arguments[i];
    }
    return execve(command[0], command.data(), environ);
}
