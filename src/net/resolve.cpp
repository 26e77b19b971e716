// Name look-up. getaddrinfo blocks its thread and cannot be interrupted, so it runs on a goroutine
// that the caller can walk away from.
#include "base/immortal.hpp"
#include "net/addresses.hpp"
#include "sched/border.hpp"

#include <gort/blocking.hpp>
#include <gort/chan.hpp>
#include <gort/go.hpp>
#include <gort/semaphore.hpp>

#include <netdb.h>

#include <algorithm>
#include <memory>

namespace gort::detail {
namespace {

using addresses = std::vector<net::address>;

/// Each look-up takes a thread, also once its caller has given up. The resolver is the process's,
/// and so is this bound on it.
struct lookup_places : semaphore {
    constexpr lookup_places() : semaphore(64) {}
};
constinit immortal<lookup_places> places;

std::error_code lookup_error(int code) noexcept {
    // Where glibc could not open its files, it says that it found no such host or service.
    if (errno == EMFILE || errno == ENFILE) return {errno, std::system_category()};
    switch (code) {
    case EAI_NONAME:
    case EAI_NODATA:
        return net::errc::no_such_host;
    case EAI_SERVICE:
        return net::errc::no_such_service;
    case EAI_ADDRFAMILY:
        return net::errc::no_suitable_address;
    case EAI_MEMORY:
        return {ENOMEM, std::system_category()};
    default:
        if (code == EAI_SYSTEM && errno != 0) return {errno, std::system_category()};
        return net::errc::lookup_unavailable;
    }
}

result<addresses> ask_resolver(const host_and_port& parts, protocol_traits traits) {
    addrinfo hints{};
    hints.ai_family = traits.family;
    hints.ai_socktype = traits.type;
    addrinfo* first = nullptr;
    errno = 0;
    const int code = getaddrinfo(parts.host.empty() ? nullptr : parts.host.c_str(),
                                 parts.service.c_str(), &hints, &first);
    if (code != 0) return std::unexpected(lookup_error(code));
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(first, &freeaddrinfo);
    addresses found;
    for (const addrinfo* one = first; one != nullptr; one = one->ai_next) {
        const net::address next(one->ai_addr, one->ai_addrlen);
        if (std::ranges::find(found, next) == found.end()) found.push_back(next);
    }
    if (found.empty()) return std::unexpected(net::errc::no_such_host);
    return found;
}

result<addresses> look_up(const context& ctx, const host_and_port& parts, protocol_traits traits,
                          std::source_location site) {
    refuse_in_simulation("the real name resolver", site);
    if (const result<void> admitted = places.instance.acquire(ctx, 1, site); !admitted) {
        return std::unexpected(admitted.error());
    }
    semaphore_guard place(places.instance, 1, std::adopt_lock);
    const chan<result<addresses>> answer(1);
    go({.name = "name look-up"}, [parts, traits, answer, place = std::move(place)] {
        answer.send(blocking([&] { return ask_resolver(parts, traits); }));
    });
    result<result<addresses>> received = answer.recv(ctx, site);
    if (!received) return std::unexpected(received.error());
    return *std::move(received);
}

result<addresses> candidates(const context& ctx, const host_and_port& parts, protocol_traits traits,
                             purpose use, std::source_location site) {
    if (parts.numeric) return addresses{*parts.numeric};
    if (!parts.host.empty()) return look_up(ctx, parts, traits, site);

    std::uint16_t port = parts.port.value_or(0);
    if (!parts.port) {
        result<addresses> with_port = look_up(ctx, parts, traits, site);
        if (!with_port) return with_port;
        port = with_port->front().port();
    }
    const auto make = use == purpose::listen ? any_address : loopback_address;
    return addresses{make(AF_INET, port), make(AF_INET6, port)};
}

} // namespace

result<addresses> addresses_for(const context& ctx, net::protocol kind, std::string_view text,
                                purpose use, std::source_location site) {
    if (const std::error_code error = ctx.err()) return std::unexpected(error);
    const protocol_traits traits = traits_of(kind);
    if (traits.family == AF_UNIX) {
        const auto path = net::address::from_path(text);
        if (!path) return std::unexpected(path.error().code());
        return addresses{*path};
    }
    const result<host_and_port> parts = host_and_port::split(text);
    if (!parts) return std::unexpected(parts.error());
    result<addresses> found = candidates(ctx, *parts, traits, use, site);
    if (!found || traits.family == AF_UNSPEC) return found;
    std::erase_if(*found, [&](const net::address& one) { return family_of(one) != traits.family; });
    if (found->empty()) return std::unexpected(net::errc::no_suitable_address);
    return found;
}

} // namespace gort::detail

gort::net::setup_result<std::vector<gort::net::address>>
gort::net::resolve(const context& ctx, protocol kind, std::string_view text,
                   std::source_location site) {
    auto found = detail::addresses_for(ctx, kind, text, detail::purpose::dial, site);
    if (!found) return detail::setup_failure(found.error(), "resolve", kind, text);
    return *std::move(found);
}
