// SHA-256 of files.
#pragma once

#include <gort/context.hpp>
#include <gort/error.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <openssl/evp.h>

namespace samefiles {

using digest = std::array<unsigned char, 32>;

/// Holds a buffer for reuse, so each goroutine needs its own.
class hasher {
public:
    /// Adds to `bytes_read` as it goes, so that progress shows within a large file.
    gort::result<digest> hash(const gort::context& stop, const std::string& path,
                              std::atomic<std::uint64_t>& bytes_read);

private:
    using context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

    context context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
    std::vector<char> buffer_ = std::vector<char>(std::size_t{128} << 10);
};

} // namespace samefiles
