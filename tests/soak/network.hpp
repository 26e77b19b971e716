#pragma once

#include "episodes.hpp"

#include <gort/net.hpp>

#include <utility>

namespace soak {

/// The two ends of a stream: TCP, a Unix socket with or without a name, or memory. Close the first
/// end first, so that the listener's port is free again at once.
std::pair<net::connection, net::connection> any_stream(dice& random);

} // namespace soak
