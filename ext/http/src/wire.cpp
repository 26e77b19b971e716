#include "wire.hpp"

#include <poll.h>

#include <algorithm>
#include <array>

namespace gort::http::detail {
namespace {

constexpr std::size_t most_read_ahead = 4096;
constexpr std::chrono::seconds linger_time{2};

void drop_front(std::span<net::const_buffer>& pieces, std::size_t count) noexcept {
    while (!pieces.empty() && count >= pieces.front().size()) {
        count -= pieces.front().size();
        pieces = pieces.subspan(1);
    }
    if (!pieces.empty()) pieces.front() = pieces.front().after(count);
}

} // namespace

bool has_input(const net::socket& socket) noexcept {
    pollfd asked{socket.native_handle(), POLLIN, 0};
    while (::poll(&asked, 1, 0) < 0 && errno == EINTR) {
    }
    return (asked.revents & POLLIN) != 0;
}

result<std::size_t> wire::read(const context& ctx, clock::time_point deadline,
                               net::mutable_buffer into) {
    stop_watching();
    if (!ahead_.empty()) {
        const std::size_t size = ahead_.copy(reinterpret_cast<char*>(into.data()), into.size());
        ahead_.erase(0, size);
        received_ += size;
        return size;
    }
    client_.set_read_deadline(deadline);
    const result<std::size_t> size = client_.read(ctx, into);
    received_ += size.value_or(0);
    return size;
}

// The kernel wakes a writer only when a third of its buffer is free, which may be megabytes. So a
// slow reader's progress shows only if we try again unasked, as each round does.
result<void> wire::write(std::span<net::const_buffer> pieces) {
    constexpr int rounds = 4;
    const interval round = stall_timeout_.length() / rounds;
    std::size_t progress = 0;
    for (int rounds_waited = 0;;) {
        client_.set_write_deadline(round.after(clock::now()));
        const net::transfer_result sent = client_.write_vectored(alive_, pieces);
        if (sent) return {};
        drop_front(pieces, sent.error().transferred());
        progress += sent.error().transferred();
        if (progress >= least_progress) {
            progress = 0;
            rounds_waited = 0;
        }
        if (sent.error() != errc::deadline_exceeded || ++rounds_waited > rounds) {
            alive_.cancel();
            return std::unexpected(sent.error().code());
        }
    }
}

void wire::watch(const cancel_scope& request) {
    if (watching_) return;
    ahead_.reserve(most_read_ahead); // the watcher must not throw
    client_.set_read_deadline(clock::time_point::max());
    const context& watching = watching_.emplace(with_cancel({}));
    watcher_.go([this, &watching, &request] { read_ahead(watching, request); });
}

void wire::stop_watching() noexcept {
    if (!watching_) return;
    watching_->cancel();
    watcher_.wait();
    watching_.reset();
}

void wire::read_ahead(const context& watching, const cancel_scope& request) {
    std::array<char, 1024> bytes;
    while (ahead_.size() < most_read_ahead) {
        const std::size_t wanted = std::min(bytes.size(), most_read_ahead - ahead_.size());
        const result<std::size_t> size = client_.read(watching, {bytes.data(), wanted});
        if (!size) {
            if (size.error() != errc::cancelled) request.cancel();
            return;
        }
        ahead_.append(bytes.data(), *size);
    }
}

// Inlined, its buffer would add to the stack of every idle connection.
[[gnu::noinline]] void wire::linger() {
    if (!client_.close_write()) return;
    const clock::time_point deadline = clock::now() + linger_time;
    for (std::array<char, 4096> ignored; read(alive_, deadline, ignored);) {
    }
}

} // namespace gort::http::detail
