#pragma once

namespace tracing_page {

void handle_request();

} // namespace tracing_page
