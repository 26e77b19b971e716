#include "workloads.hpp"

namespace bench {

using namespace std::chrono_literals;

int64_t contexts(int64_t n) {
    const gort::cancel_scope root = gort::with_cancel({});
    return in_parallel(8, [&](int64_t /*id*/) {
        int64_t cancelled = 0;
        for (int64_t i = 0; i < n / 8; ++i) {
            const gort::cancel_scope request = gort::with_timeout(root, 1min);
            const gort::cancel_scope child = gort::with_cancel(request);
            request.cancel();
            child.done().recv();
            if (child.err() == gort::errc::cancelled) ++cancelled;
            child.cancel();
        }
        return cancelled;
    });
}

} // namespace bench
