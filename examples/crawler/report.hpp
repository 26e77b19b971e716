#pragma once

#include "crawl.hpp"

#include <cstddef>
#include <iosfwd>

namespace crawler {

/// Lists the broken links in order, each with the pages that hold it, and returns their number.
std::size_t report_broken(std::ostream& out, const survey& known);

} // namespace crawler
