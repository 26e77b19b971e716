// The connections of one client: one that all share, and one for each command that may block.
#pragma once

#include "link.hpp"

#include <list>
#include <memory>

namespace gort::redis::detail {

class router {
public:
    /// A session has only the shared connection, and only once.
    router(std::shared_ptr<dialer> source, bool is_session)
        : dialer_(std::move(source)), is_session_(is_session), shared_(dialer_, !is_session) {}

    [[nodiscard]] bool is_session() const noexcept { return is_session_; }
    [[nodiscard]] std::shared_ptr<router> new_session() const {
        return std::make_shared<router>(dialer_, true);
    }

    [[nodiscard]] result<void> exchange(const context& ctx, const request& asked) {
        return asked.may_block && !is_session_ ? exchange_apart(ctx, asked)
                                               : shared_.exchange(ctx, asked);
    }
    void close();

private:
    result<void> exchange_apart(const context& ctx, const request& asked);

    const std::shared_ptr<dialer> dialer_;
    const bool is_session_;
    link shared_;

    mutex lock_;
    std::list<link> spare_;
    std::list<link> lent_;
    bool closed_ = false;
};

} // namespace gort::redis::detail
