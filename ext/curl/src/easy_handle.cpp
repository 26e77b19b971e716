#include "easy_handle.hpp"

#include "vetting.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <new>

namespace gort::curl::detail {
namespace {

constexpr const char* web_protocols = "http,https";

std::unexpected<error> invalid(const std::string& fault) {
    return std::unexpected(error(errc::invalid_request, "invalid request: " + fault));
}

std::string part_of(CURLU* url, CURLUPart part) {
    char* text = nullptr;
    curl_url_get(url, part, &text, CURLU_DEFAULT_PORT);
    const std::unique_ptr<char, freed_by<curl_free>> owned(text);
    return text != nullptr ? text : "";
}

curl_socket_t open_socket(void* /*data*/, curlsocktype /*purpose*/, curl_sockaddr* peer) noexcept {
    return ::socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
}

} // namespace

easy_handle::easy_handle() : easy_(curl_easy_init()) {
    if (!easy_) throw std::bad_alloc();
}

outcome<easy_handle> easy_handle::make(const client_options& options, const request& wanted) {
    if (const std::string fault = fault_in(wanted); !fault.empty()) return invalid(fault);
    easy_handle made;
    if (const outcome<void> set = made.set_url(wanted); !set) return std::unexpected(set.error());
    made.set_connection(options);
    made.set_method(wanted, wanted.max_redirects.value_or(options.max_redirects));
    made.set_headers(wanted);
    if (options.configure) options.configure(made.get());
    if (wanted.configure) wanted.configure(made.get());
    // After the hooks, since a transfer must know which reply is the last.
    made.set(CURLOPT_FOLLOWLOCATION, made.follows_redirects_ ? 1L : 0L);
    return made;
}

error easy_handle::failure(std::error_code code, std::string_view detail) const {
    return {code, attempt_ + ": " + (detail.empty() ? code.message() : std::string(detail))};
}

outcome<void> easy_handle::set_url(const request& wanted) {
    const std::unique_ptr<CURLU, freed_by<curl_url_cleanup>> url(curl_url());
    if (!url) throw std::bad_alloc();
    // Left to itself, libcurl would guess a missing scheme, and so send secrets in the clear.
    if (const CURLUcode fault =
            curl_url_set(url.get(), CURLUPART_URL, wanted.url.c_str(), CURLU_PATH_AS_IS))
        return invalid(std::string("bad URL: ") + curl_url_strerror(fault));
    if (has_escaped_dot_segment(part_of(url.get(), CURLUPART_PATH)))
        return invalid("a segment of the path is an escaped . or ..");

    const std::string scheme = part_of(url.get(), CURLUPART_SCHEME);
    secure_ = scheme == "https";
    host_ = part_of(url.get(), CURLUPART_HOST);
    attempt_ = wanted.method + ' ' + scheme + "://" + host_;
    if (!host_.empty()) attempt_ += ':' + part_of(url.get(), CURLUPART_PORT);

    if (const CURLcode fault = curl_easy_setopt(get(), CURLOPT_URL, wanted.url.c_str()))
        return invalid(std::string("bad URL: ") + curl_easy_strerror(fault));
    set(CURLOPT_PROTOCOLS_STR, web_protocols);
    set(CURLOPT_REDIR_PROTOCOLS_STR, web_protocols);
    return {};
}

void easy_handle::set_connection(const client_options& options) const {
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(
        std::min<clock::duration>(options.connect_timeout, std::chrono::days(24)));
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(patience.count()));
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_OPENSOCKETFUNCTION, &open_socket);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_USERAGENT, options.user_agent.c_str());
    set(CURLOPT_ACCEPT_ENCODING, "");

    // Ending a transfer would otherwise join its resolver's thread, and hold up all the others.
    // Detached, that thread frees its own memory.
    set(CURLOPT_QUICK_EXIT, 1L);

    // The choice is the whole client's: libcurl 7.88 confuses the two versions' connections to a
    // host.
    if (options.http2 && secure_) {
        set(CURLOPT_PIPEWAIT, 1L); // or a burst would connect before it knew that it can share
    } else if (!options.http2) {
        set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    }

    // Given a directory of authorities too, libcurl parses the whole file for every connection.
    // Some TLS libraries have no such option.
    if (!options.ca_file.empty()) set(CURLOPT_CAINFO, options.ca_file.c_str());
    if (!options.ca_file.empty() || info<const char*>(CURLINFO_CAINFO) != nullptr)
        curl_easy_setopt(get(), CURLOPT_CAPATH, static_cast<const char*>(nullptr));
}

void easy_handle::set_method(const request& wanted, unsigned max_redirects) {
    const std::string& method = wanted.method;
    if (wanted.source) {
        set(CURLOPT_POST, 1L);
        set(CURLOPT_POSTFIELDSIZE_LARGE,
            wanted.source_size ? static_cast<curl_off_t>(*wanted.source_size) : curl_off_t{-1});
    } else if (has_body(wanted) || method == "POST" || method == "PUT" || method == "PATCH") {
        set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(wanted.body.size()));
        set(CURLOPT_POSTFIELDS, wanted.body.data());
    } else if (method == "HEAD") {
        set(CURLOPT_NOBODY, 1L);
    }

    // After a redirect libcurl keeps a custom method but may drop its body, which would turn a PUT
    // into one of nothing. A source cannot be read twice.
    if (method != "POST" && method != "HEAD" && (method != "GET" || has_body(wanted))) {
        set(CURLOPT_CUSTOMREQUEST, method.c_str());
    } else if (max_redirects > 0 && !wanted.source) {
        follows_redirects_ = true;
        set(CURLOPT_MAXREDIRS, static_cast<long>(max_redirects));
    }
}

void easy_handle::set_headers(const request& wanted) {
    curl_slist* last = nullptr; // appending walks the list from where it is told to
    const auto add = [&](const std::string& line) {
        curl_slist* const list = curl_slist_append(last, line.c_str());
        if (list == nullptr) throw std::bad_alloc();
        if (last == nullptr) headers_.reset(list);
        last = last == nullptr ? list : last->next;
    };
    // To libcurl, "Name;" is an empty header, and "Name:" withholds one of its own.
    for (const auto& [name, value] : wanted.headers) {
        const bool blank = value.find_first_not_of(" \t") == std::string::npos;
        add(std::string(name).append(blank ? ";" : ": " + value));
    }
    add("Content-Type:");
    add("Expect:");
    set(CURLOPT_HTTPHEADER, headers_.get());
}

} // namespace gort::curl::detail
