// The numbers, texts and events inside a block. Nothing here trusts the bytes.
#pragma once

#include "reader/reader.hpp"

#include <string_view>
#include <unordered_map>

namespace gort::trace_tool {

/// What is wrong with a block. The reader adds which file and block that is.
class damage : public std::runtime_error {
    using std::runtime_error::runtime_error;
};

class payload {
public:
    explicit payload(std::string_view bytes = {}) : rest_(bytes) {}

    [[nodiscard]] std::size_t left() const { return rest_.size(); }
    std::uint8_t byte();
    std::uint64_t number();
    std::string_view text();

private:
    std::string_view rest_;
};

/// What a stream's next event depends on.
struct stream_state {
    std::uint64_t stream = 0;
    std::uint64_t tick = 0;
    std::uint64_t thread = 0;
    std::uint64_t goroutine = 0;
    std::uint64_t object = 0;
    std::uint16_t processor = 0;
    bool synced = false;
};

/// From a site's id in the file to its index in trace_file::sites.
using site_indexes = std::unordered_map<std::uint64_t, std::uint32_t>;

/// Takes one event, and advances `state`. The time is left to the caller.
event decode_event(payload& in, stream_state& state, const site_indexes& sites);

/// The tick of the event that `in` starts with.
[[nodiscard]] std::uint64_t peek_tick(payload in, const stream_state& state);

} // namespace gort::trace_tool
