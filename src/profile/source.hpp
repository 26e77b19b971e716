#pragma once

#include "profile/builder.hpp"

#include <gort/profile.hpp>

#include <atomic>
#include <memory>

namespace gort::detail {

/// What a profiler runs. It samples from its construction to finish(), or to its destruction.
class profile_source {
public:
    profile_source(const profile_source&) = delete;
    profile_source& operator=(const profile_source&) = delete;
    virtual ~profile_source();

    virtual profile finish() = 0;

protected:
    /// Throws profiler_busy if another of its kind exists.
    explicit profile_source(profile_kind kind);

    /// With no samples yet, and lasting until now.
    [[nodiscard]] profile empty_profile() const;

    stack_tally tally_;
    const nanos began_at_ = real_now();

private:
    profile_kind kind_;
    std::chrono::system_clock::time_point began_ = std::chrono::system_clock::now();
};

std::unique_ptr<profile_source> sample_processor_time(nanos period);
std::unique_ptr<profile_source> sample_blocked_time();

} // namespace gort::detail
