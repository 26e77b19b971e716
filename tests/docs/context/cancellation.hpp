#pragma once

namespace cancellation_page {

extern std::vector<std::string> urls;

gort::result<void> fetch(const gort::context&, const std::string&);

} // namespace cancellation_page
