#pragma once

#include <gort/net.hpp>

namespace network_page {

namespace net = gort::net;

extern int pipe_end;
extern gort::chan<std::string> commands;

void drain(int);
void obey(std::optional<std::string>);

} // namespace network_page
