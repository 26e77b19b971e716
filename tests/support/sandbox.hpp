// Imitates a kernel or a container that refuses things. Nothing here can be undone, so it is for a
// fresh process.
#pragma once

#include <gtest/gtest.h>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>

namespace gort::test {

/// Holds if an argument's low word, under the mask, has the value. By default it always does.
struct argument_test {
    std::uint32_t index = 0;
    std::uint32_t mask = 0;
    std::uint32_t value = 0;
};

/// For this thread and those that it starts.
inline void refuse_call(int number, int error = EPERM, argument_test when = {}) {
    constexpr std::uint32_t arguments = offsetof(seccomp_data, args);
    std::array<sock_filter, 7> rules{
        {{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
         {BPF_JMP | BPF_JEQ | BPF_K, 0, 4, static_cast<std::uint32_t>(number)},
         {BPF_LD | BPF_W | BPF_ABS, 0, 0, arguments + (8 * when.index)},
         {BPF_ALU | BPF_AND | BPF_K, 0, 0, when.mask},
         {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, when.value},
         {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | static_cast<std::uint32_t>(error)},
         {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
    const sock_fprog program{rules.size(), rules.data()};
    ASSERT_EQ(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ASSERT_EQ(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

inline void set_soft_limit(int resource, rlim_t value) {
    rlimit limit{};
    ASSERT_EQ(::getrlimit(resource, &limit), 0);
    limit.rlim_cur = value;
    ASSERT_EQ(::setrlimit(resource, &limit), 0);
}

/// As a server does. Limits then bind, and the process is not dumpable.
inline void drop_privileges() {
    constexpr uid_t nobody = 65'534;
    if (::geteuid() == 0) {
        ASSERT_EQ(::setuid(nobody), 0);
    }
    ASSERT_EQ(::prctl(PR_SET_DUMPABLE, 0), 0);
    ASSERT_EQ(::prctl(PR_SET_PDEATHSIG, SIGKILL), 0); // changing the user clears it
}

} // namespace gort::test
