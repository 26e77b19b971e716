#include "wire.hpp"

#include <gort/sleep.hpp>

#include <poll.h>

#include <algorithm>
#include <array>

namespace gort::http::detail {
namespace {

constexpr std::size_t most_read_ahead = 4096;
constexpr std::chrono::seconds linger_time{2};
constexpr std::chrono::seconds hang_up_check_period{1};

void drop_front(std::span<net::const_buffer>& pieces, std::size_t count) noexcept {
    while (!pieces.empty() && count >= pieces.front().size()) {
        count -= pieces.front().size();
        pieces = pieces.subspan(1);
    }
    if (!pieces.empty()) pieces.front() = pieces.front().after(count);
}

/// Whether any of `events` holds now.
bool shows_event(const net::socket& socket, short events) noexcept {
    pollfd asked{socket.native_handle(), events, 0};
    while (::poll(&asked, 1, 0) < 0 && errno == EINTR) {
    }
    return (asked.revents & events) != 0;
}

} // namespace

bool has_input(const net::socket& socket) noexcept {
    return shows_event(socket, POLLIN);
}

std::size_t wire::take_read_ahead(net::mutable_buffer into) {
    const std::size_t size = ahead_.copy(reinterpret_cast<char*>(into.data()), into.size());
    ahead_.erase(0, size);
    received_ += size;
    return size;
}

// The kernel wakes a writer only when a third of its buffer is free, which may be megabytes. So a
// slow reader's progress shows only if we try again unasked, as each round does. That takes one
// round more, and the first may have been of any length.
result<void> wire::keep_writing(std::span<net::const_buffer> pieces, net::transfer_result sent) {
    std::size_t progress = 0;
    for (int rounds = 0; !sent; sent = write_for_a_round(pieces)) {
        drop_front(pieces, sent.error().transferred());
        progress += sent.error().transferred();
        if (progress >= least_progress) {
            progress = 0;
            rounds = 0;
        }
        if (sent.error() != errc::deadline_exceeded || ++rounds == rounds_of_patience + 2) {
            alive_.cancel();
            return std::unexpected(sent.error().code());
        }
        write_alarm_.silence();
    }
    return {};
}

void wire::watch(const cancel_scope& request) {
    if (watching_) return;
    ahead_.reserve(most_read_ahead); // the watcher must not throw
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
        if (size) {
            ahead_.append(bytes.data(), *size);
        } else if (size.error() == errc::deadline_exceeded) {
            read_alarm_.silence();
        } else {
            if (size.error() != errc::cancelled) request.cancel();
            return;
        }
    }
    // With input unread there is no waiting for the end, but the kernel can be asked about it.
    if (client_.native_handle() < 0) return;
    while (!shows_event(client_, POLLRDHUP | POLLHUP | POLLERR)) {
        if (!sleep_for(watching, hang_up_check_period)) return;
    }
    request.cancel();
}

// Inlined, its buffer would add to the stack of every idle connection.
[[gnu::noinline]] void wire::linger() {
    if (!client_.close_write()) return;
    const clock::time_point deadline = clock::now() + linger_time;
    for (std::array<char, 4096> ignored; read(alive_, deadline, ignored);) {
    }
}

} // namespace gort::http::detail
