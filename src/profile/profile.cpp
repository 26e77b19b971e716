#include <gort/profile.hpp>

#include "debug/inspect.hpp"
#include "debug/snapshot.hpp"
#include "profile/source.hpp"
#include "sched/runtime.hpp"

#include <array>
#include <string>

namespace gort {
namespace detail {
namespace {

constinit std::array<std::atomic<bool>, 2> is_running{}; // by kind

std::string_view state_of(const situation& seen) noexcept {
    switch (seen.doing) {
    case activity::caller:
    case activity::running:
        return "running";
    case activity::system_call:
        return "blocked";
    case activity::runnable:
    case activity::not_started:
        return "runnable";
    case activity::waiting:
        break;
    }
    return state_name(seen.reason);
}

} // namespace

profile_source::profile_source(profile_kind kind) : kind_(kind) {
    if (is_running[std::to_underlying(kind)].exchange(true)) {
        throw profiler_busy(kind == profile_kind::processor_time
                                ? "gort: processor time is being profiled already"
                                : "gort: blocked time is being profiled already");
    }
}

profile_source::~profile_source() {
    is_running[std::to_underlying(kind_)] = false;
}

profile profile_source::empty_profile() const {
    profile found;
    found.kind = kind_;
    found.began = began_;
    found.duration = std::chrono::nanoseconds(real_now() - began_at_);
    return found;
}

} // namespace detail

profile profile_goroutines() {
    using namespace detail;
    refuse_if_forked();
    profile found;
    found.began = std::chrono::system_clock::now();
    inspect([&](scheduler* owner, const call_trace& own_trace) {
        const snapshot seen(owner, own_trace, false);
        profile_builder builder(found);
        for (const group* one : seen.groups()) {
            if (one->shared.is_thread) continue;
            builder.add(one->shared.trace, state_of(one->shared),
                        {.count = static_cast<std::int64_t>(one->size)}, one->shared.start_site);
        }
        builder.add_remainder("[unknown]", {.count = static_cast<std::int64_t>(seen.omitted())});
    });
    return found;
}

profiler::profiler(profile_kind kind, int frequency) {
    detail::refuse_if_forked();
    if (frequency < 1 || frequency > 10'000) {
        throw std::invalid_argument("gort: a profiler's frequency must be from 1 to 10000, not " +
                                    std::to_string(frequency));
    }
    if (kind == profile_kind::processor_time) {
        source_ = detail::sample_processor_time(detail::second / frequency);
    } else if (kind == profile_kind::blocked_time) {
        source_ = detail::sample_blocked_time();
    } else {
        throw std::invalid_argument("gort: a profile of goroutines takes no time, and so no "
                                    "profiler: call gort::profile_goroutines");
    }
}

profiler::profiler(profiler&& other) noexcept = default;
profiler& profiler::operator=(profiler&& other) noexcept = default;
profiler::~profiler() = default;

profile profiler::stop() {
    if (source_ == nullptr) throw std::logic_error("gort: the profiler has been stopped already");
    return std::exchange(source_, nullptr)->finish();
}

} // namespace gort
