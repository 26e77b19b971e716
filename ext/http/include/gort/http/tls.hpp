// What a server needs to speak TLS 1.2 and 1.3.
#pragma once

#include <gort/net/error.hpp>

#include <memory>
#include <string>

namespace gort::http {

namespace detail {
struct tls_settings;
class tls_session;
} // namespace detail

/// A certificate and its key. A cheap shared handle.
class tls_identity {
public:
    /// None: plain HTTP.
    tls_identity() = default;

    /// From PEM files: the server's certificate followed by any intermediate ones, and a key that
    /// has no passphrase.
    [[nodiscard]] static net::setup_result<tls_identity> load(const std::string& certificate_file,
                                                              const std::string& key_file);

    explicit operator bool() const noexcept { return settings_ != nullptr; }

private:
    friend detail::tls_session;

    std::shared_ptr<const detail::tls_settings> settings_;
};

} // namespace gort::http
