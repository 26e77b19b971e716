// Sockets that block only the goroutine that uses them. See docs/network.md.
#pragma once

#include <gort/net/address.hpp>
#include <gort/net/buffer.hpp>
#include <gort/net/connection.hpp>
#include <gort/net/error.hpp>
#include <gort/net/listener.hpp>
#include <gort/net/packet_socket.hpp>
#include <gort/net/reader.hpp>
#include <gort/net/readiness.hpp>
#include <gort/net/socket.hpp>
