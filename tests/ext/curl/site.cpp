#include "site.hpp"

#define ZLIB_CONST
#include <zlib.h>

namespace gort::test {
namespace {

bool read_more(const context& ctx, net::reader& input, std::size_t size, std::string& body) {
    body.resize(body.size() + size);
    return input.read_exactly(ctx, {body.data() + body.size() - size, size}).has_value();
}

bool read_body(net::reader& input, visit& asked) {
    constexpr std::string_view length = "\r\nContent-Length: ";
    if (const std::size_t at = asked.head.find(length); at != std::string::npos) {
        const std::size_t size = std::stoul(asked.head.substr(at + length.size()));
        return read_more(asked.closing, input, size, asked.body);
    }
    for (bool more = asked.head.contains("\r\nTransfer-Encoding: chunked"); more;) {
        const auto line = input.read_line(asked.closing);
        if (!line) return false;
        const std::size_t size = std::stoul(std::string(*line), nullptr, 16);
        if (!read_more(asked.closing, input, size, asked.body) || !input.read_line(asked.closing))
            return false;
        more = size != 0;
    }
    return true;
}

} // namespace

bool visit::send(std::string_view bytes) const {
    return peer.write(closing, bytes).has_value();
}

void visit::reply(std::string_view content, int status, const std::string& headers) const {
    send("HTTP/1.1 " + std::to_string(status) + " Reason\r\n" + headers +
         "Content-Length: " + std::to_string(content.size()) + "\r\n\r\n" + std::string(content));
}

void visit::redirect(int status, const std::string& location) const {
    reply("moved", status, "Location: " + location + "\r\n");
}

void visit::await_hang_up() const {
    for (std::array<char, 64> ignored; peer.read(closing, ignored);) {
    }
}

site::site(std::function<void(const visit&)> handler)
    : handler_(std::move(handler)), door_(net::listen(net::tcp, "127.0.0.1:0").value()) {
    running_.go([this] {
        while (const auto peer = door_.accept(closing_)) {
            ++connections;
            running_.go([this, peer = *peer] { serve(peer); });
        }
    });
}

site::~site() {
    closing_.cancel();
    running_.wait();
}

void site::serve(const net::connection& peer) {
    net::reader input(peer);
    while (const auto head = input.read_until(closing_, "\r\n\r\n")) {
        const std::size_t start = head->find(' ') + 1;
        visit asked{std::string(*head) + "\r\n",
                    std::string(head->substr(start, head->find(' ', start) - start)), "", peer,
                    closing_};
        if (!read_body(input, asked)) return;
        ++requests;
        handler_(asked);
    }
}

void echo_request(const visit& asked) {
    asked.reply(asked.head + asked.body);
}

curl::client local_client(curl::client_options options) {
    options.configure = [](CURL* easy) { curl_easy_setopt(easy, CURLOPT_PROXY, ""); };
    return curl::client(std::move(options));
}

std::string gzipped(std::string_view text) {
    z_stream packer{};
    EXPECT_EQ(deflateInit2(&packer, 6, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    std::string packed(deflateBound(&packer, text.size()), '\0');
    packer.next_in = reinterpret_cast<const Bytef*>(text.data());
    packer.avail_in = static_cast<uInt>(text.size());
    packer.next_out = reinterpret_cast<Bytef*>(packed.data());
    packer.avail_out = static_cast<uInt>(packed.size());
    EXPECT_EQ(deflate(&packer, Z_FINISH), Z_STREAM_END);
    packed.resize(packer.total_out);
    deflateEnd(&packer);
    return packed;
}

std::string text_of(const curl::outcome<curl::response>& got) {
    return got ? got->body : got.error().message();
}

} // namespace gort::test
