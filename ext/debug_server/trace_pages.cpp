// A trace goes to a nameless file first. Written straight to the client, it would lose events
// whenever the network was slow, and so would the program's flight recorder, which has the same
// writer.
#include "pages.hpp"

#include <gort/mutex.hpp>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <vector>

namespace gort::detail::debug_pages {
namespace {

constexpr auto size_check_interval = std::chrono::milliseconds(20);

class spool {
public:
    spool() {
        const char* const chosen = secure_getenv("TMPDIR");
        descriptor_ =
            open(chosen != nullptr ? chosen : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
        // A container may have nowhere to write.
        if (descriptor_ < 0) descriptor_ = memfd_create("gort-trace", MFD_CLOEXEC);
        if (descriptor_ < 0) fail(errno);
    }
    spool(const spool&) = delete;
    spool& operator=(const spool&) = delete;
    ~spool() { close(descriptor_); }

    [[nodiscard]] int descriptor() const noexcept { return descriptor_; }

    [[nodiscard]] std::uint64_t size() const {
        struct stat status{};
        if (fstat(descriptor_, &status) != 0) fail(errno);
        return static_cast<std::uint64_t>(status.st_size);
    }

    void send(http::response& answer, trace_totals totals) const {
        const std::uint64_t length = size();
        mark_as_download(answer, "gort.trace");
        answer.set_header("Content-Length", std::to_string(length))
            .set_header("Gort-Lost-Events", std::to_string(totals.lost_events));
        std::vector<char> piece(std::size_t{64} << 10);
        for (std::uint64_t sent = 0; sent < length;) {
            const ssize_t count =
                pread(descriptor_, piece.data(), piece.size(), static_cast<off_t>(sent));
            if (count <= 0) fail(count < 0 ? errno : EIO);
            if (!answer.write(std::string_view(piece.data(), static_cast<std::size_t>(count))))
                return;
            sent += static_cast<std::uint64_t>(count);
        }
    }

private:
    [[noreturn]] static void fail(int error) {
        throw std::system_error(error, std::system_category(), "gort: a trace's temporary file");
    }

    int descriptor_;
};

/// Held until the download ends, so that slow clients cannot fill the disk. A client can have all
/// of its answer, and ask again, a moment before that.
std::unique_lock<mutex> take_turn(mutex& sole) {
    std::unique_lock turn(sole, std::chrono::seconds(1));
    if (!turn) throw http::error(409, "gort: another request for this trace is being answered");
    return turn;
}

/// False if the size ended it.
bool await_trace(const http::request& asked, std::chrono::nanoseconds time, const spool& file,
                 std::uint64_t max_bytes) {
    const auto end = clock::now() + time;
    for (auto left = time; left.count() > 0; left = end - clock::now()) {
        if (file.size() > max_bytes) return false;
        let_pass(asked, std::min<std::chrono::nanoseconds>(left, size_check_interval));
    }
    return true;
}

} // namespace

void send_trace(const http::request& asked, http::response& answer, std::uint64_t max_bytes) {
    constinit static mutex sole;
    const auto time = time_asked(asked, std::chrono::seconds(1));
    const auto turn = take_turn(sole);
    const spool file;
    try {
        start_trace(file.descriptor());
    } catch (const std::logic_error& refusal) {
        throw http::error(409, refusal.what());
    }
    bool is_whole = false;
    try {
        is_whole = await_trace(asked, time, file, max_bytes);
    } catch (...) {
        stop_trace();
        throw;
    }
    const trace_totals totals = stop_trace();
    if (!is_whole) answer.set_header("Gort-Ended-Early", "the trace reached max_trace_bytes");
    file.send(answer, totals);
}

void send_flight(http::response& answer, const flight_recorder* flight) {
    constinit static mutex sole;
    if (flight == nullptr) throw http::error(404, "debug_options names no flight recorder");
    const auto turn = take_turn(sole);
    const spool file;
    file.send(answer, flight->snapshot(file.descriptor()));
}

} // namespace gort::detail::debug_pages
