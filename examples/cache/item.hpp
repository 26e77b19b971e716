// What the tiers pass around.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace cache {

using item_id = std::int64_t;

/// An item as JSON. Null says that there is no such item, which is worth caching too.
using item = std::shared_ptr<const std::string>;

} // namespace cache
