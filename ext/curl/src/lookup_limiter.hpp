// libcurl starts a thread for each request whose host is not in its cache, however many ask for the
// same name. Permits bound those threads, and keep one slow name from taking them all.
#pragma once

#include <gort/context.hpp>
#include <gort/semaphore.hpp>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

namespace gort::curl::detail {

/// It must outlive its permits.
class lookup_limiter {
public:
    /// Giving one up never waits.
    struct permit {
        std::shared_ptr<semaphore> host;
        semaphore_guard of_host;
        semaphore_guard of_all;
    };

    [[nodiscard]] std::optional<permit> try_acquire(const std::string& host);
    [[nodiscard]] result<permit> acquire(const context& ctx, const std::string& host);

private:
    static constexpr int most_for_one_host = 4;
    static constexpr int most_in_all = 64;

    std::shared_ptr<semaphore> semaphore_of(const std::string& host);

    semaphore all_{most_in_all};
    std::mutex lock_; // not gort's, which could move a callback of libcurl's to another thread
    std::unordered_map<std::string, std::weak_ptr<semaphore>> hosts_;
};

} // namespace gort::curl::detail
