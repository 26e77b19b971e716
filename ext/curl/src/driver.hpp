// The goroutine that makes all the calls on one of libcurl's multi handles.
//
// libcurl's sockets are in an epoll set of the driver's own, and gort's poller watches that one
// descriptor. So a wait costs the same however many sockets there are, and one wake-up serves all
// that are ready. A select with a case for each socket would pay for all of them at every event; a
// goroutine for each would have to be stopped before libcurl could close it.
#pragma once

#include "transfer.hpp"

#include <gort/chan.hpp>
#include <gort/wait_group.hpp>

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

namespace gort::curl::detail {

class driver {
public:
    enum class verb : std::uint8_t { begin, resume, abandon };
    /// The last two are ignored if the transfer has ended.
    struct command {
        verb what;
        std::shared_ptr<transfer> subject;
        CURL* easy; // after the end, the caller may close the subject's
    };

    explicit driver(const client_options& options);
    driver(const driver&) = delete;
    driver& operator=(const driver&) = delete;
    ~driver();

    const chan<command> commands{batch_size};

private:
    static constexpr std::size_t batch_size = 256;

    struct epoll_set {
        epoll_set();
        epoll_set(const epoll_set&) = delete;
        epoll_set& operator=(const epoll_set&) = delete;
        ~epoll_set();
        int descriptor;
    };

    [[nodiscard]] bool open_multi();
    void run();
    [[nodiscard]] bool await_work();
    void obey(const command& order);
    void serve_sockets();
    void act(curl_socket_t socket, int events);
    void collect_ended();
    void end(CURL* easy, CURLcode code);
    void end_all(CURLcode code);

    static int on_socket(CURL* easy, curl_socket_t socket, int what, void* self,
                         void* socket_data) noexcept;
    static int on_timer(CURLM* multi, long milliseconds, void* self) noexcept;

    const client_options& options_;
    epoll_set sockets_;
    clock::time_point due_ = clock::time_point::max();
    std::unordered_map<CURL*, std::shared_ptr<transfer>> active_;
    std::vector<CURL*> just_begun_;
    std::vector<std::pair<CURL*, CURLcode>> ending_;
    std::unique_ptr<CURLM, freed_by<curl_multi_cleanup>> multi_; // null after a long rest
    wait_group running_;
};

} // namespace gort::curl::detail
