// Requests a second of gort::curl, against a server in this process, beside requests that get no
// reply. Usage: gort-curl-bench CALLERS STALLED
#include <gort/curl.hpp>
#include <gort/gort.hpp>
#include <gort/net.hpp>

#include <atomic>
#include <iostream>
#include <string>

namespace {

namespace net = gort::net;
using namespace std::chrono_literals;

constexpr int requests = 20'000;

void answer(const gort::context& ctx, const net::connection& peer, gort::wait_group& unstalled) {
    net::reader input(peer);
    while (const auto head = input.read_until(ctx, "\r\n\r\n")) {
        if (head->starts_with("GET /stall")) {
            unstalled.done();
        } else if (!peer.write(ctx, "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nhello\n")) {
            return;
        }
    }
}

void measure(int callers, int stalled) {
    const net::listener busy = net::listen(net::tcp, "127.0.0.1:0").value();
    const net::listener silent = net::listen(net::tcp, "127.0.0.1:0").value();
    const auto url_of = [](const net::listener& door) {
        return "http://" + door.local_address().to_string();
    };
    const gort::curl::client web({.timeout = 10min, .configure = [](CURL* easy) {
                                      curl_easy_setopt(easy, CURLOPT_PROXY, "");
                                  }});
    gort::wait_group unstalled;
    unstalled.add(stalled);
    std::atomic<int> connections{0};

    gort::task_group background;
    for (const net::listener& door : {busy, silent}) {
        background.go([&, door](const gort::context& ctx) {
            while (const auto peer = door.accept(ctx)) {
                ++connections;
                background.go([&, ctx, peer = *peer] { answer(ctx, peer, unstalled); });
            }
        });
    }
    for (int i = 0; i < stalled; ++i) {
        background.go([&](const gort::context& ctx) {
            static_cast<void>(web.get(ctx, url_of(silent) + "/stall"));
        });
    }
    unstalled.wait();

    const std::string url = url_of(busy);
    std::atomic<int> left{requests};
    const auto began = gort::clock::now();
    gort::with_tasks({}, [&](gort::task_group& group) {
        for (int i = 0; i < callers; ++i) {
            group.go([&](const gort::context& ctx) {
                while (--left >= 0) {
                    const auto got = web.get(ctx, url);
                    if (!got) throw std::runtime_error(got.error().message());
                }
            });
        }
    });
    const std::chrono::duration<double> taken = gort::clock::now() - began;
    std::cout << static_cast<long>(requests / taken.count()) << " requests/s over "
              << connections - stalled << " connections\n";
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 3) throw std::invalid_argument("usage: gort-curl-bench CALLERS STALLED");
    gort::run([&] { measure(std::stoi(argv[1]), std::stoi(argv[2])); });
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
