// States a request in libcurl's options.
#pragma once

#include <gort/curl.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace gort::curl::detail {

template <auto Function>
struct freed_by {
    void operator()(auto* object) const noexcept { Function(object); }
};

class easy_handle {
public:
    /// `wanted` must outlive the handle, and stay where it is.
    [[nodiscard]] static outcome<easy_handle> make(const client_options& options,
                                                   const request& wanted);

    [[nodiscard]] CURL* get() const noexcept { return easy_.get(); }
    [[nodiscard]] const std::string& host() const noexcept { return host_; }
    [[nodiscard]] bool follows_redirects() const noexcept { return follows_redirects_; }
    /// With no detail, the code's own message.
    [[nodiscard]] error failure(std::error_code code, std::string_view detail = {}) const;

    /// For options that every libcurl with HTTP has, and so can fail only for want of memory.
    template <class Value>
    void set(CURLoption option, Value value) const {
        if (const CURLcode code = curl_easy_setopt(get(), option, value))
            throw std::system_error(make_error_code(code), "gort: cannot set an option of libcurl");
    }

    template <class Value>
    [[nodiscard]] Value info(CURLINFO which) const noexcept {
        Value value{};
        curl_easy_getinfo(get(), which, &value);
        return value;
    }

private:
    easy_handle();

    outcome<void> set_url(const request& wanted);
    void set_connection(const client_options& options) const;
    void set_method(const request& wanted, unsigned max_redirects);
    void set_headers(const request& wanted);

    std::unique_ptr<curl_slist, freed_by<curl_slist_free_all>> headers_;
    std::unique_ptr<CURL, freed_by<curl_easy_cleanup>> easy_;
    std::string host_;
    std::string attempt_; // the method and the origin
    bool secure_ = false;
    bool follows_redirects_ = false;
};

} // namespace gort::curl::detail
