#include "driver.hpp"

#include <gort/go.hpp>
#include <gort/net/readiness.hpp>
#include <gort/select.hpp>

#include <sys/epoll.h>
#include <unistd.h>

#include <array>

namespace gort::curl::detail {
namespace {

constexpr std::size_t spare_connections = 128;

// From 8.20 libcurl looks names up on a pool of threads that belongs to the multi handle. These are
// CURLMOPT_RESOLVE_THREADS_MAX and CURLMOPT_QUICK_EXIT, by number, since the library may be newer
// than its headers. An older one ignores them.
constexpr auto resolver_threads_option = static_cast<CURLMoption>(20);
constexpr auto quick_exit_option = static_cast<CURLMoption>(21);

} // namespace

driver::epoll_set::epoll_set() : descriptor(::epoll_create1(EPOLL_CLOEXEC)) {
    if (descriptor < 0) throw std::system_error(errno, std::system_category(), "epoll_create1");
}

driver::epoll_set::~epoll_set() {
    ::close(descriptor);
}

driver::driver(const client_options& options) : options_(options) {
    running_.go({.name = "curl", .stack_size = std::size_t{1} << 20}, [this] { run(); });
}

// NOLINTNEXTLINE(bugprone-exception-escape): only this closes the channel
driver::~driver() {
    commands.close();
    running_.wait();
}

bool driver::open_multi() {
    multi_.reset(curl_multi_init());
    if (!multi_) return false;
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, &on_socket);
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, &on_timer);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, this);
    curl_multi_setopt(multi_.get(), CURLMOPT_MAX_HOST_CONNECTIONS,
                      static_cast<long>(options_.max_connections_per_host));
    // The lookup_limiter is the bound. The pool's own would let ten slow names hold up all others.
    curl_multi_setopt(multi_.get(), resolver_threads_option, 1024L);
    curl_multi_setopt(multi_.get(), quick_exit_option, 1L); // closing joins no look-up
    return true;
}

void driver::run() {
    while (await_work()) {
        for (std::size_t count = 0; count < batch_size; ++count) {
            const result<command> order = commands.try_recv();
            if (!order) break;
            obey(*order);
        }
        if (!multi_) continue;
        // libcurl counts busy connections against this too.
        curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS,
                          static_cast<long>(active_.size() + spare_connections));
        if (!just_begun_.empty() || due_ <= clock::now()) {
            act(CURL_SOCKET_TIMEOUT, 0);
            // libcurl does not call back if its next timeout is the one that it last announced.
            long milliseconds = -1;
            curl_multi_timeout(multi_.get(), &milliseconds);
            on_timer(multi_.get(), milliseconds, this);
        }
        for (CURL* easy : std::exchange(just_begun_, {})) {
            if (const auto found = active_.find(easy); found != active_.end())
                found->second->after_first_step();
        }
        serve_sockets();
        collect_ended();
    }
    end_all(CURLE_ABORTED_BY_CALLBACK); // those that linger
    multi_.reset();                     // closing TLS connections needs this stack
}

/// False once the client is gone.
bool driver::await_work() {
    const auto take = [this](const std::optional<command>& order) {
        if (order) obey(*order);
        return order.has_value();
    };
    if (!multi_) return take(commands.recv());
    if (active_.empty()) {
        return select(on_recv(commands, take), on_timeout(options_.idle_timeout, [this] {
                          multi_.reset(); // libcurl looks at idle connections only when it is used
                          return true;
                      }));
    }
    const auto ready = [this](const result<void>& watched) {
        if (!watched) {
            for (const auto& [easy, each] : active_) each->fail(watched.error());
            end_all(CURLE_RECV_ERROR);
        }
        return true;
    };
    return select(on_recv(commands, take), net::on_readable(sockets_.descriptor, ready),
                  on_deadline(ending_.empty() ? due_ : clock::now(), [] { return true; }));
}

void driver::obey(const command& order) {
    transfer& subject = *order.subject;
    CURL* const easy = order.easy;
    if (order.what == verb::begin) {
        subject.begin();
        if (!multi_ && !open_multi()) return subject.end(CURLE_OUT_OF_MEMORY);
        active_.emplace(easy, order.subject);
        just_begun_.push_back(easy);
        if (curl_multi_add_handle(multi_.get(), easy) != CURLM_OK) end(easy, CURLE_FAILED_INIT);
        return;
    }
    const auto found = active_.find(easy);
    if (found == active_.end() || found->second != order.subject) return;
    if (order.what == verb::resume) {
        if (const CURLcode code = subject.resume()) end(easy, code);
    } else if (!subject.linger()) {
        end(easy, CURLE_ABORTED_BY_CALLBACK);
    }
}

void driver::serve_sockets() {
    std::array<epoll_event, batch_size> events;
    const int count = ::epoll_wait(sockets_.descriptor, events.data(), batch_size, 0);
    for (const epoll_event& event :
         std::span(events).first(static_cast<std::size_t>(std::max(count, 0)))) {
        // As from poll(), trouble comes as readiness: the read or write then tells what it is,
        // after whatever data arrived first.
        const std::uint32_t trouble = EPOLLERR | EPOLLHUP;
        act(event.data.fd, ((event.events & (EPOLLIN | trouble)) != 0 ? CURL_CSELECT_IN : 0) |
                               ((event.events & (EPOLLOUT | trouble)) != 0 ? CURL_CSELECT_OUT : 0));
    }
}

void driver::act(curl_socket_t socket, int events) {
    int running = 0;
    const CURLMcode code = curl_multi_socket_action(multi_.get(), socket, events, &running);
    // After that, libcurl says, every transfer is in an unknown state.
    if (code != CURLM_OK)
        end_all(code == CURLM_OUT_OF_MEMORY ? CURLE_OUT_OF_MEMORY : CURLE_FAILED_INIT);
}

// Removing a handle searches the messages, so they are all taken first.
void driver::collect_ended() {
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &left)) {
        if (message->msg == CURLMSG_DONE)
            ending_.emplace_back(message->easy_handle, message->data.result);
    }
    for (const auto& [easy, code] : std::exchange(ending_, {})) end(easy, code);
}

void driver::end(CURL* easy, CURLcode code) {
    const auto ended = active_.extract(easy);
    if (!ended) return;
    curl_multi_remove_handle(multi_.get(), easy);
    std::erase_if(ending_, [easy](const auto& entry) { return entry.first == easy; });
    ended.mapped()->end(code);
}

void driver::end_all(CURLcode code) {
    while (!active_.empty()) end(active_.begin()->first, code);
}

int driver::on_socket(CURL* easy, curl_socket_t socket, int what, void* self,
                      void* /*socket_data*/) noexcept {
    driver& owner = *static_cast<driver*>(self);
    epoll_event event{};
    event.data.fd = socket;
    if ((what & CURL_POLL_IN) != 0) event.events |= EPOLLIN;
    if ((what & CURL_POLL_OUT) != 0) event.events |= EPOLLOUT;
    const auto control = [&](int operation) {
        return ::epoll_ctl(owner.sockets_.descriptor, operation, socket, &event) == 0;
    };
    if (event.events == 0) {
        control(EPOLL_CTL_DEL);
    } else if (!control(EPOLL_CTL_ADD) && (errno != EEXIST || !control(EPOLL_CTL_MOD))) {
        // To report it to libcurl would end every transfer.
        const std::error_code cause(errno, std::system_category());
        if (const auto found = owner.active_.find(easy); found != owner.active_.end()) {
            found->second->fail(cause);
            owner.ending_.emplace_back(easy, CURLE_RECV_ERROR);
        }
    }
    return 0;
}

int driver::on_timer(CURLM* /*multi*/, long milliseconds, void* self) noexcept {
    static_cast<driver*>(self)->due_ = milliseconds < 0
                                           ? clock::time_point::max()
                                           : clock::now() + std::chrono::milliseconds(milliseconds);
    return 0;
}

} // namespace gort::curl::detail
