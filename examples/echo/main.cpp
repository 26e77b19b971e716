// An echo server: one goroutine for each client, and plain blocking calls.
#include "common/server.hpp"

#include <array>

namespace {

void echo(const example::lifetime& life, const gort::net::connection& client) {
    std::array<char, 2048> bytes;
    while (const auto size = client.read(life.running, bytes)) {
        if (!client.write(life.draining, {bytes.data(), *size})) return;
    }
}

} // namespace

int main(int argc, char** argv) {
    return example::run({"echo", "Sends back whatever it is sent.", "127.0.0.1:7000", echo}, argc,
                        argv);
}
