#include <gort/http/hosts.hpp>

#include "text.hpp"

#include <gort/http/request.hpp>

#include <algorithm>

namespace gort::http {

handler refusing_domains(handler inner, std::vector<std::string> allowed) {
    if (!inner) throw std::invalid_argument("gort: refusing_domains needs a handler");
    allowed.emplace_back("localhost");
    return [inner = std::move(inner), allowed = std::move(allowed)](request& asked,
                                                                    response& answer) {
        const std::string_view host = asked.host();
        const std::string_view name = host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
        const auto is_name = [&](std::string_view each) {
            return detail::same_in_any_case(each, name);
        };
        if (!name.empty() && std::ranges::none_of(allowed, is_name) &&
            !net::address::parse(std::string(name) + ":1")) {
            throw error(421, "this server does not answer to that name; ask for it by its address");
        }
        inner(asked, answer);
    };
}

} // namespace gort::http
