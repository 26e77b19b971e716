// Which connection a command can safely go on. Replies are matched to commands by their order, so
// on a shared connection each must get exactly one, promptly, and leave no state behind.
#pragma once

#include <gort/redis/argument.hpp>
#include <gort/redis/error.hpp>

#include <cstdint>

namespace gort::redis::detail {

enum class conduct : std::uint8_t {
    plain,
    blocks,
    /// Blocks, and is about the earlier commands of its connection.
    awaits_earlier,
    keeps_state,
    /// Gets no reply, many, or one in another protocol.
    breaks_order,
};

[[nodiscard]] inline bool can_block(conduct kind) {
    return kind == conduct::blocks || kind == conduct::awaits_earlier;
}

/// Fails for a command that no connection takes.
[[nodiscard]] result<conduct> vet(command words);

/// Why a command that keeps state, or awaits earlier ones, was not sent.
[[nodiscard]] error needs_session(command words, conduct kind);

} // namespace gort::redis::detail
