// Goroutines go on running during exit(), when OpenSSL's handler would free what they use.
#pragma once

#include <cstdint>

// Weak, since libcurl may have been built on another library.
struct ossl_init_settings_st;
extern "C" [[gnu::weak]] int OPENSSL_init_crypto(std::uint64_t opts,
                                                 const ossl_init_settings_st* settings);

namespace gort::ext {

/// The process's first call of OpenSSL decides, so this belongs in an early constructor. It loads
/// no configuration and no algorithm.
inline void keep_openssl_during_exit() noexcept {
    constexpr std::uint64_t no_atexit = 0x80000; // OPENSSL_INIT_NO_ATEXIT
    if (&OPENSSL_init_crypto != nullptr) OPENSSL_init_crypto(no_atexit, nullptr);
}

} // namespace gort::ext
