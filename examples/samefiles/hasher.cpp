#include "hasher.hpp"

#include <gort/go.hpp>

#include <cerrno>
#include <stdexcept>

#include <fcntl.h>
#include <unistd.h>

namespace samefiles {
namespace {

struct descriptor {
    explicit descriptor(int opened) : number(opened) {}
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor() {
        if (number >= 0) close(number);
    }
    int number;
};

std::unexpected<std::error_code> last_error() {
    return std::unexpected(std::error_code(errno, std::system_category()));
}

void require(bool succeeded) {
    if (!succeeded) throw std::runtime_error("OpenSSL cannot compute SHA-256");
}

} // namespace

gort::result<digest> hasher::hash(const gort::context& stop, const std::string& path,
                                  std::atomic<std::uint64_t>& bytes_read) {
    // The file may have been replaced by a link or a pipe since the walk saw it.
    const descriptor input(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    if (input.number < 0) return last_error();

    require(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1);
    while (const ssize_t count = read(input.number, buffer_.data(), buffer_.size())) {
        if (const std::error_code error = stop.err()) return std::unexpected(error);
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) return last_error();
        const auto size = static_cast<std::size_t>(count);
        require(EVP_DigestUpdate(context_.get(), buffer_.data(), size) == 1);
        bytes_read += size;
        gort::yield(); // a large file must not hold up the other stages
    }
    digest sum{};
    require(EVP_DigestFinal_ex(context_.get(), sum.data(), nullptr) == 1);
    return sum;
}

} // namespace samefiles
