// One request as its caller sees it. All waiting is here, and so is every call of the user's
// source.
#pragma once

#include "pool.hpp"

namespace gort::curl::detail {

class exchange {
public:
    /// A fetch awaits the end; a stream, the head and then data.
    enum class goal : std::uint8_t { head, data, end };

    exchange(std::shared_ptr<pool> owner, request wanted, bool streamed);
    exchange(const exchange&) = delete;
    exchange& operator=(const exchange&) = delete;
    /// Returns once libcurl will use nothing of the caller's.
    ~exchange();

    [[nodiscard]] outcome<void> start(const context& ctx, goal until);
    [[nodiscard]] outcome<std::string_view> read(const context& ctx);

    [[nodiscard]] const response_head& head() const noexcept { return transfer_->head; }
    /// After the end.
    [[nodiscard]] response take_response() noexcept;

private:
    enum class step : std::uint8_t { done, conclude, get_permit, supply, resume, wait };

    [[nodiscard]] cancel_scope limit(const context& ctx) const;
    outcome<void> await(const context& ctx, goal until);
    step next_step(goal until);
    result<void> begin(const context& ctx);
    result<void> begin_with_permit(const context& ctx);
    result<void> supply(const context& ctx);
    outcome<void> conclude();
    void abandon();
    result<void> tell_driver(driver::verb what, const context& ctx = {});

    std::shared_ptr<pool> pool_;
    std::optional<pool::seat> seat_;
    std::shared_ptr<transfer> transfer_;
    std::string piece_; // what read() last returned
    std::string input_; // swapped with the mailbox's
    std::uint64_t supplied_ = 0;
    std::optional<error> source_failure_;
    bool begun_ = false;
    bool inspected_ = false;
};

} // namespace gort::curl::detail
