// A chat server. Each client has a goroutine that reads its lines and one that empties its outbox.
// A speaker only fills outboxes, and so never waits for a listener: one whose outbox is full has
// stopped reading, and is dropped.
#include "common/server.hpp"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace {

namespace net = gort::net;
using namespace std::chrono_literals;

constexpr std::size_t longest_line = 1024;
constexpr std::size_t outbox_size = 4096;
constexpr std::size_t lines_per_write = 256;

using line = std::shared_ptr<const std::string>;
using outbox = gort::chan<line>;

line make_line(std::string text) {
    return std::make_shared<const std::string>(std::move(text) + '\n');
}

class room {
public:
    std::string next_name() { return "guest" + std::to_string(++guests_); }

    void join(const std::string& name, const net::connection& client, const outbox& lines) {
        const std::lock_guard hold(lock_);
        members_.emplace(name, member{client, lines});
    }

    /// False if the member had been dropped.
    bool leave(const std::string& name) {
        const std::lock_guard hold(lock_);
        return members_.erase(name) != 0;
    }

    void tell_others(const std::string& speaker, std::string text) {
        const line said = make_line(std::move(text));
        const std::lock_guard hold(lock_);
        std::erase_if(members_, [&](const auto& entry) {
            const auto& [name, one] = entry;
            if (name == speaker || one.lines.try_send(said)) return false;
            std::ignore = one.client.set_linger(0s); // frees the kernel's buffer too
            one.client.close();                      // ends both of its goroutines
            return true;
        });
    }

private:
    struct member {
        net::connection client;
        outbox lines;
    };

    std::atomic<std::size_t> guests_{0};
    gort::mutex lock_;
    std::map<std::string, member> members_;
};

/// Sends whatever has gathered with one call, and so catches up with any speaker.
void deliver(const gort::context& draining, const outbox& lines, const net::connection& client) {
    for (line first : lines) {
        std::vector<line> batch{std::move(first)};
        while (batch.size() < lines_per_write) {
            auto more = lines.try_recv();
            if (!more) break;
            batch.push_back(*std::move(more));
        }
        std::vector<net::const_buffer> pieces;
        pieces.reserve(batch.size());
        for (const line& one : batch) pieces.emplace_back(*one);
        if (!client.write_vectored(draining, pieces)) return;
    }
}

/// Keeps one guest from steering another's terminal.
std::string printable(std::string_view text) {
    std::string plain;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (byte >= 0x80 && byte < 0xa0 && plain.ends_with('\xc2')) {
            plain.pop_back(); // U+0080 to U+009F are controls too
        } else if ((byte >= ' ' && byte != 127) || byte == '\t') {
            plain += letter;
        }
    }
    return plain;
}

void chat(room& everyone, const example::lifetime& life, const net::connection& client) {
    const std::string name = everyone.next_name();
    const outbox lines(outbox_size);
    gort::wait_group writer;
    const gort::close_guard ends_writer(lines);
    writer.go(deliver, life.draining, lines, client);
    const auto tell = [&](std::string text) {
        std::ignore = lines.try_send(make_line(std::move(text)));
    };

    tell("* you are " + name);
    everyone.join(name, client, lines);
    everyone.tell_others(name, "* " + name + " has joined");

    net::reader input(client, longest_line);
    gort::result<std::string_view> text;
    while ((text = input.read_line(life.running))) {
        everyone.tell_others(name, name + ": " + printable(*text));
    }

    client.set_write_deadline(gort::clock::now() + 10s); // for what is left in the outbox
    const bool dropped = !everyone.leave(name);
    if (life.running.err()) return tell("* the server is shutting down");
    if (text.error() == net::errc::too_long) tell("* that line is too long");
    everyone.tell_others(name, "* " + name + (dropped ? " was dropped" : " has left"));
}

} // namespace

int main(int argc, char** argv) {
    room everyone;
    return example::run({"chat", "Passes each line that a client sends to all the others.",
                         "127.0.0.1:7001", std::bind_front(chat, std::ref(everyone))},
                        argc, argv);
}
