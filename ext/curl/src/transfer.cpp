#include "transfer.hpp"

#include <algorithm>
#include <new>

namespace gort::curl::detail {
namespace {

// For all the replies to one request. Listing headers costs libcurl the square of their number.
constexpr std::size_t max_header_bytes = std::size_t{256} << 10;
constexpr std::size_t max_header_lines = 1000;

// CURLE_TOO_LARGE, which libcurl has from 8.6.
constexpr auto too_large = static_cast<CURLcode>(100);

constexpr std::size_t write_error = CURL_WRITEFUNC_ERROR;
constexpr std::size_t read_error = CURL_READFUNC_ABORT;

bool is_idempotent(std::string_view method) noexcept {
    return method == "GET" || method == "HEAD" || method == "PUT" || method == "DELETE" ||
           method == "OPTIONS" || method == "TRACE";
}

/// Whether libcurl cannot go on from the reply whose head has just ended to a further one.
bool is_surely_final(const easy_handle& easy) noexcept {
    const long status = easy.info<long>(CURLINFO_RESPONSE_CODE);
    if (status / 100 != 3) return status >= 200 && status != 401 && status != 407 && status != 417;
    curl_header* location = nullptr;
    return !easy.follows_redirects() || curl_easy_header(easy.get(), "Location", 0, CURLH_HEADER,
                                                         -1, &location) == CURLHE_MISSING;
}

} // namespace

outcome<void> transfer::prepare(const client_options& options) {
    outcome<easy_handle> made = easy_handle::make(options, wanted);
    if (!made) return std::unexpected(std::move(made).error());
    handle_.emplace(*std::move(made));
    max_body_ = wanted.max_body.value_or(options.max_body);
    if (options.max_connections_per_host != 0) longest_queueing_ = options.connect_timeout / 2;
    mail.all_supplied = !wanted.source || wanted.source_size == 0U;
    install_callbacks();
    return {};
}

void transfer::drop_callers_functions() noexcept {
    if (wanted.configure) handle_.reset(); // closing calls back too
    wanted.source = nullptr;
    wanted.configure = nullptr;
    wanted.inspect = nullptr;
}

/// No exception may pass through libcurl.
template <auto Member, auto Failure, class... Arguments>
auto transfer::guarded(void* self, Arguments... arguments) noexcept -> decltype(Failure) {
    transfer& called = *static_cast<transfer*>(self);
    try {
        return (called.*Member)(arguments...);
    } catch (const std::bad_alloc&) {
        called.fail(make_error_code(CURLE_OUT_OF_MEMORY));
        return Failure;
    }
}

void transfer::install_callbacks() {
    const easy_handle& easy = handle();
    const auto install = [&](CURLoption function, CURLoption data, auto callback) {
        easy.set(function, +callback);
        easy.set(data, static_cast<void*>(this));
    };
    install(CURLOPT_RESOLVER_START_FUNCTION, CURLOPT_RESOLVER_START_DATA,
            [](void* /*resolver*/, void* /*reserved*/, void* self) {
                return guarded<&transfer::on_lookup, false>(self) ? 0 : 1;
            });
    install(CURLOPT_SOCKOPTFUNCTION, CURLOPT_SOCKOPTDATA,
            [](void* self, curl_socket_t /*socket*/, curlsocktype /*purpose*/) {
                return guarded<&transfer::on_socket, false>(self) ? CURL_SOCKOPT_OK
                                                                  : CURL_SOCKOPT_ERROR;
            });
    install(CURLOPT_PREREQFUNCTION, CURLOPT_PREREQDATA,
            [](void* self, char* /*peer*/, char* /*local*/, int /*peer_port*/, int /*local_port*/) {
                return guarded<&transfer::on_request, false>(self) ? CURL_PREREQFUNC_OK
                                                                   : CURL_PREREQFUNC_ABORT;
            });
    install(CURLOPT_HEADERFUNCTION, CURLOPT_HEADERDATA,
            [](char* line, std::size_t /*one*/, std::size_t size, void* self) {
                return guarded<&transfer::on_header, write_error>(self,
                                                                  std::string_view(line, size));
            });
    install(CURLOPT_WRITEFUNCTION, CURLOPT_WRITEDATA,
            [](char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
                return guarded<&transfer::on_body, write_error>(self,
                                                                std::string_view(bytes, size));
            });
    install(CURLOPT_READFUNCTION, CURLOPT_READDATA,
            [](char* buffer, std::size_t size, std::size_t count, void* self) {
                return guarded<&transfer::on_input, read_error>(self,
                                                                std::span(buffer, size * count));
            });
    easy.set(CURLOPT_ERRORBUFFER, detail_.data());
}

void transfer::begin() noexcept {
    refused_lookup_ = false;
    begun_at_ = clock::now();
    turn_came_at_.reset();
    detail_.front() = '\0';
}

void transfer::after_first_step() noexcept {
    if (!looking_up_) permit.reset();
}

void transfer::note_turn() noexcept {
    if (!turn_came_at_) turn_came_at_ = clock::now();
}

// Newer versions of libcurl count the wait for one of a host's connections against the connect
// timeout. A transfer that has lost most of it so begins again.
bool transfer::timed_out_in_queue(CURLcode code) const noexcept {
    return code == CURLE_OPERATION_TIMEDOUT && !has_asked_ &&
           turn_came_at_.value_or(clock::now()) - begun_at_ > longest_queueing_;
}

// libcurl cannot put a look-up off, so the transfer fails, and the caller begins it again with a
// permit. Once something may have been sent, it is too late for that.
bool transfer::on_lookup() {
    note_turn();
    if (!permit && !has_connected_) {
        auto granted = lookups_.try_acquire(handle().host());
        refused_lookup_ = !granted;
        if (!granted) return false;
        permit.emplace(*std::move(granted));
    }
    looking_up_ = true;
    return true;
}

bool transfer::on_socket() {
    note_turn();
    looking_up_ = false;
    permit.reset();
    has_connected_ = true;
    return !lingering_;
}

// If a reused connection ends with no reply, libcurl tries another, whatever the method.
bool transfer::on_request() {
    has_connected_ = has_asked_ = true;
    if (std::exchange(unanswered_, true) && !wanted.repeatable && !is_idempotent(wanted.method)) {
        fail(make_error_code(CURLE_GOT_NOTHING));
        return false;
    }
    return !lingering_;
}

std::size_t transfer::on_header(std::string_view line) {
    unanswered_ = false;
    header_bytes_ += line.size();
    if (header_bytes_ > max_header_bytes || ++header_lines_ > max_header_lines) {
        fail(errc::headers_too_large);
        return write_error;
    }
    const bool is_last = line == "\r\n" || line == "\n";
    if (is_last && is_surely_final(handle())) {
        if (announces_too_much()) {
            fail(errc::body_too_large);
            return write_error;
        }
        publish_head();
    }
    return line.size();
}

bool transfer::announces_too_much() {
    const long status = handle().info<long>(CURLINFO_RESPONSE_CODE);
    return !streamed_ && wanted.method != "HEAD" && status != 204 && status != 304 &&
           std::cmp_greater(handle().info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T),
                            max_body_);
}

void transfer::publish_head() {
    if (head_published_) return;
    const easy_handle& easy = handle();
    head.status = static_cast<int>(easy.info<long>(CURLINFO_RESPONSE_CODE));
    if (const char* url = easy.info<const char*>(CURLINFO_EFFECTIVE_URL)) head.url = url;
    curl_header* each = nullptr;
    while ((each = curl_easy_nextheader(easy.get(), CURLH_HEADER, -1, each)) != nullptr) {
        std::string_view value = each->value;
        value = value.substr(0, value.find_last_not_of("\r\n") + 1); // libcurl 7 leaves it if blank
        head.headers.emplace_back(header{each->name, std::string(value)});
    }
    head_published_ = true;
    {
        const std::lock_guard hold(mail.lock);
        mail.has_head = true;
    }
    if (streamed_) ring();
}

std::size_t transfer::on_body(std::string_view bytes) {
    publish_head();
    {
        const std::lock_guard hold(mail.lock);
        if (!streamed_ && bytes.size() > max_body_ - mail.received.size()) {
            fail(errc::body_too_large);
            return write_error;
        }
        // What libcurl decompressed during a pause is taken whole: at each further pause it would
        // copy all the rest.
        if (streamed_ && !resuming_ && mail.received.size() >= window) {
            mail.paused = holding_back_ = true;
            return CURL_WRITEFUNC_PAUSE;
        }
        mail.received += bytes;
    }
    if (streamed_) ring();
    return bytes.size();
}

std::size_t transfer::on_input(std::span<char> buffer) {
    std::unique_lock hold(mail.lock);
    const std::size_t size = mail.to_send.copy(buffer.data(), buffer.size(), mail.sent);
    mail.sent += size;
    if (mail.all_supplied) return size;
    mail.wants_input = true;
    mail.paused |= size == 0;
    hold.unlock();
    ring();
    return size != 0 ? size : CURL_READFUNC_PAUSE;
}

CURLcode transfer::resume() noexcept {
    holding_back_ = false;
    resuming_ = true;
    const CURLcode code = curl_easy_pause(handle().get(), CURLPAUSE_CONT);
    resuming_ = false;
    return code;
}

// A request's own hook may have given libcurl things that the caller is about to destroy.
bool transfer::linger() {
    if (!looking_up_ || !permit || wanted.configure) return false;
    lingering_ = true;
    {
        const std::lock_guard hold(mail.lock);
        mail.ended = true;
    }
    ring();
    return true;
}

std::optional<error> transfer::failure_for(CURLcode code) {
    if (cause_) return handle().failure(cause_);
    if (code == CURLE_OK) return std::nullopt;
    // Older versions report a buffer that has reached its limit as a want of memory.
    if (code == too_large || code == CURLE_OUT_OF_MEMORY) {
        if (has_asked_ && !head_published_) return handle().failure(errc::headers_too_large);
        if (holding_back_) {
            return handle().failure(errc::body_too_large,
                                    "more than 64 MiB was decompressed ahead of the reader");
        }
    }
    return handle().failure(code == CURLE_OPERATION_TIMEDOUT ? gort::errc::deadline_exceeded
                                                             : make_error_code(code),
                            detail_.data());
}

void transfer::end(CURLcode code) {
    looking_up_ = false;
    permit.reset();
    if (lingering_) return;
    std::optional<error> failure = failure_for(code);
    if (!failure) publish_head();
    const bool begins_again = refused_lookup_ || timed_out_in_queue(code);
    {
        const std::lock_guard hold(mail.lock);
        mail.ended = true;
        mail.begins_again = begins_again;
        mail.failure = std::move(failure);
    }
    ring();
}

} // namespace gort::curl::detail
