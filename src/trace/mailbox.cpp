#include "trace/mailbox.hpp"

#include "base/system.hpp"
#include "trace/streams.hpp"

#include <gort/trace.hpp>

namespace gort::detail::trace {
namespace {

struct letter {
    enum class stage : std::uint8_t { empty, filling, posted };

    std::atomic<stage> state; // each release of it pairs with the other side's acquire
    std::uint64_t tick;
    std::size_t size;
    std::array<char, longest_trace_text> text;
};

constinit std::array<letter, 64> letters{};

bool try_post(std::uint64_t tick, std::string_view text) noexcept {
    for (letter& one : letters) {
        letter::stage empty = letter::stage::empty;
        if (!one.state.compare_exchange_strong(empty, letter::stage::filling, acquire)) continue;
        one.tick = tick;
        one.size = text.copy(one.text.data(), one.text.size());
        one.state.store(letter::stage::posted, release_order);
        return true;
    }
    return false;
}

} // namespace

void collect_mailed_marks() noexcept {
    for (letter& one : letters) {
        if (one.state.load(acquire) != letter::stage::posted) continue;
        if (const shared_access shared(one.tick); shared.get() != nullptr) {
            append(*shared.get(), event::mark, one.tick, 0U,
                   std::string_view(one.text.data(), one.size));
        }
        one.state.store(letter::stage::empty, release_order);
    }
}

} // namespace gort::detail::trace

// Kept although nothing calls it.
extern "C" [[gnu::used, gnu::retain]] void gort_trace_mark(const char* text) noexcept {
    using namespace gort::detail;
    if (!observers::has(observers::tracer)) return;
    const sanitizers::unchecked_scope unchecked;
    const std::uint64_t tick = trace::ticks::now();
    const auto kept = trace::shortened(text != nullptr ? text : "", gort::longest_trace_text);
    // The wait is bounded, since the caller may have interrupted what the writer waits for.
    for (int attempt = 0; attempt < 100; ++attempt) {
        const bool posted = trace::try_post(tick, kept);
        trace::chunks.bell.signal();
        if (posted) return;
        nap(millisecond);
    }
}
