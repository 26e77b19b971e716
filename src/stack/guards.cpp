#include "stack/guards.hpp"

#include "base/pages.hpp"
#include "base/published.hpp"
#include "base/report.hpp"
#include "base/system.hpp"
#include "stack/sanitizers.hpp"
#include "stack/stack_pool.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gort::detail {
namespace {

// Newer than the oldest supported kernel headers.
constexpr int madvise_populate_write = 23;
constexpr int madvise_guard_install = 102;

/// The stacks that have an mprotect guard, evicted by the clock algorithm. Mappings are the
/// process's, so all schedulers share this.
class movable_guards {
public:
    void install(stack& target) noexcept {
        const std::lock_guard hold(lock_);
        if (guarded_ == nullptr) {
            // Two mappings each, which leaves half of the limit to the rest of the program.
            capacity_ = std::min(mapping_limit(), std::size_t{1} << 22) / 2;
            guarded_ = static_cast<stack**>(map_pages(capacity_ * sizeof(void*), "stack guards"));
        }
        if (count_ >= capacity_ / 2) evict_one();
        if (count_ == capacity_) out_of_memory("a stack guard", guard_size, ENOMEM);
        protect(target, PROT_NONE);
        target.guard_position = count_;
        guarded_[count_++] = &target;
    }

    void forget(stack& target) noexcept {
        const std::lock_guard hold(lock_);
        if (target.guard.exchange(guard_state::absent) != guard_state::absent) remove(target);
    }

private:
    static void protect(stack& target, int access) noexcept {
        const long result = system_call(SYS_mprotect, target.guard_start(), guard_size, access);
        if (result < 0) out_of_memory("a stack guard", guard_size, static_cast<int>(-result));
    }

    // Does nothing if two laps find every guard in use.
    void evict_one() noexcept {
        for (std::uint32_t steps = 0; steps < 2 * count_; ++steps) {
            hand_ = hand_ + 1 < count_ ? hand_ + 1 : 0;
            stack& candidate = *guarded_[hand_];
            guard_state seen = guard_state::recent;
            if (candidate.guard.compare_exchange_strong(seen, guard_state::idle)) continue;
            if (seen == guard_state::idle &&
                candidate.guard.compare_exchange_strong(seen, guard_state::absent)) {
                protect(candidate, PROT_READ | PROT_WRITE);
                remove(candidate);
                return;
            }
        }
    }

    void remove(const stack& target) noexcept {
        stack* last = guarded_[--count_];
        guarded_[target.guard_position] = last;
        last->guard_position = target.guard_position;
    }

    short_lock lock_;
    stack** guarded_ = nullptr;
    std::size_t capacity_ = 0;
    std::uint32_t count_ = 0;
    std::uint32_t hand_ = 0;
};

constinit movable_guards movable;
constinit published<bool> method_chosen{false};
constinit published<guard_method> method{guard_method::regions};
constinit short_lock choosing;

// Tested by its effect, because qemu-user reports success and installs nothing.
bool guard_regions_work() noexcept {
    void* page = map_pages(page_size(), "a stack guard");
    const bool works = system_call(SYS_madvise, page, page_size(), madvise_guard_install) == 0 &&
                       system_call(SYS_uname, page) == -EFAULT;
    unmap_pages(page, page_size());
    return works;
}

/// Applies `advice` to one range of each stack. Containers often forbid the call.
template <class RangeOf>
bool advise_all(long self, std::span<stack> stacks, int advice, RangeOf range_of) noexcept {
    std::array<iovec, stacks_per_slab> ranges;
    std::ranges::transform(stacks, ranges.begin(), range_of);
    const long done =
        system_call(SYS_process_madvise, self, ranges.data(), stacks.size(), advice, 0);
    return done == static_cast<long>(stacks.size() * ranges[0].iov_len);
}

} // namespace

guard_method choose_guard_method() {
    const char* setting = std::getenv("GORT_STACK_GUARD"); // NOLINT(concurrency-mt-unsafe)
    const std::string_view wanted = setting != nullptr ? setting : "";
    if (!wanted.empty() && wanted != "auto" && wanted != "mprotect") {
        throw std::invalid_argument("gort: GORT_STACK_GUARD must be auto or mprotect, not \"" +
                                    std::string(wanted) + '"');
    }
    const std::lock_guard hold(choosing);
    if (!method_chosen) {
        // Valgrind knows nothing of guard regions, and would fault in one as it looks for leaks.
        if (wanted == "mprotect" || sanitizers::under_valgrind() || !guard_regions_work()) {
            method = guard_method::movable;
        }
        method_chosen = true;
    }
    return method;
}

// Whatever is not done here happens when each stack is first used.
void prepare_stacks(std::span<stack> fresh) noexcept {
    if (method != guard_method::regions) return;
    const long self = system_call(SYS_pidfd_open, getpid(), 0);
    if (self < 0) return;
    const auto guard_of = [](stack& one) { return iovec{one.guard_start(), guard_size}; };
    if (advise_all(self, fresh, madvise_guard_install, guard_of)) {
        for (stack& one : fresh) one.guard.store(guard_state::idle, std::memory_order_relaxed);
    }
    advise_all(self, fresh, madvise_populate_write, [page = page_size()](stack& one) {
        return iovec{one.bottom + one.size - page, page};
    });
    system_call(SYS_close, self);
}

void install_guard(stack& target) noexcept {
    if (method == guard_method::movable) {
        movable.install(target);
        return;
    }
    const long result =
        system_call(SYS_madvise, target.guard_start(), guard_size, madvise_guard_install);
    if (result == -EINVAL) {
        fatal(
            "cannot guard a goroutine's stack in locked memory: call mlockall before gort starts, "
            "or set GORT_STACK_GUARD=mprotect");
    }
    if (result < 0) out_of_memory("a stack guard", guard_size, static_cast<int>(-result));
    target.guard.store(guard_state::idle, std::memory_order_relaxed);
}

void forget_guard(stack& target) noexcept {
    if (method == guard_method::movable) {
        movable.forget(target);
    } else {
        target.guard.store(guard_state::absent, std::memory_order_relaxed);
    }
}

} // namespace gort::detail
