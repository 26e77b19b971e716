#include <gort/http/router.hpp>

#include "exchange.hpp"
#include "text.hpp"

#include <map>
#include <set>

namespace gort::http {
namespace detail {

struct route {
    std::string method;
    std::vector<std::string> parameters;
    handler answer;
};

/// Children are indices. Zero, the root's, is none.
struct route_node {
    std::map<std::string, std::size_t, std::less<>> by_text;
    std::size_t any_segment = 0;
    std::size_t any_rest = 0;
    std::vector<route> routes;
};

namespace {

enum class segment_kind : std::uint8_t { text, any_segment, any_rest };

struct pattern_segment {
    segment_kind kind;
    std::string_view text; // or the parameter's name
};

[[noreturn]] void refuse_route(std::string_view pattern, const std::string& why) {
    throw std::invalid_argument("gort: the route \"" + std::string(pattern) + "\" " + why);
}

pattern_segment parse_segment(std::string_view pattern, std::string_view text) {
    if (text == "." || text == "..") refuse_route(pattern, "has a . or .. segment");
    if (text.find_first_of("{}") == std::string_view::npos) return {segment_kind::text, text};
    if (!text.starts_with('{') || !text.ends_with('}')) {
        refuse_route(pattern, "has a parameter that is not a whole segment");
    }
    std::string_view name = text.substr(1, text.size() - 2);
    const bool takes_rest = name.ends_with("...");
    if (takes_rest) name.remove_suffix(3);
    static constexpr alphabet word("_-");
    if (name.empty() || !word.spells(name)) {
        refuse_route(pattern, "has a parameter whose name is not letters, digits, _ and -");
    }
    return {takes_rest ? segment_kind::any_rest : segment_kind::any_segment, name};
}

std::vector<pattern_segment> parse_pattern(std::string_view pattern) {
    if (!pattern.starts_with('/')) refuse_route(pattern, "does not start with a slash");
    std::vector<pattern_segment> segments;
    std::string_view rest = pattern.substr(1);
    for (auto left = std::ranges::count(pattern, '/'); left > 0; --left) {
        segments.push_back(parse_segment(pattern, take_until(rest, '/')));
        if (left > 1 && segments.back().kind == segment_kind::any_rest) {
            refuse_route(pattern, "goes on after {name...}");
        }
    }
    return segments;
}

std::size_t& child_for(route_node& parent, const pattern_segment& segment) {
    if (segment.kind == segment_kind::text) return parent.by_text[std::string(segment.text)];
    return segment.kind == segment_kind::any_segment ? parent.any_segment : parent.any_rest;
}

const route* route_named(const route_node& node, std::string_view method) noexcept {
    const auto found = std::ranges::find(node.routes, method, &route::method);
    return found != node.routes.end() ? &*found : nullptr;
}

/// Offers `accept` each node that matches the path, best first, until it takes one. Meanwhile
/// `values` holds the parameters. No node is visited twice.
template <class Accept>
bool find_node(const std::vector<route_node>& nodes, const route_node& from, path_cursor path,
               std::vector<std::string_view>& values, Accept accept) {
    if (path.at_end()) return accept(from);
    const std::string_view rest = path.rest();
    const std::string_view segment = path.take();
    if (const auto child = from.by_text.find(segment); child != from.by_text.end()) {
        if (find_node(nodes, nodes[child->second], path, values, accept)) return true;
    }
    if (from.any_segment != 0 && !segment.empty()) {
        values.push_back(segment);
        if (find_node(nodes, nodes[from.any_segment], path, values, accept)) return true;
        values.pop_back();
    }
    if (from.any_rest != 0) {
        values.push_back(rest);
        if (accept(nodes[from.any_rest])) return true;
        values.pop_back();
    }
    return false;
}

void answer_unrouted(const std::set<std::string_view>& allowed, response& answer) {
    if (allowed.empty()) {
        answer.set_status(404).send("there is nothing at this path\n");
        return;
    }
    std::string list;
    for (const std::string_view method : allowed) list.append(list.empty() ? "" : ", ") += method;
    answer.set_status(405).set_header("Allow", list).send("this path allows only " + list + '\n');
}

/// The names are the router's, so they must not outlast its call. Those of an outer router come
/// back.
class parameters_guard {
public:
    explicit parameters_guard(route_parameters& current) : current_(current) {
        if (!current.names.empty()) outer_ = std::exchange(current, {});
    }
    parameters_guard(const parameters_guard&) = delete;
    parameters_guard& operator=(const parameters_guard&) = delete;
    ~parameters_guard() {
        current_.names = {};
        if (!outer_.names.empty()) current_ = std::move(outer_);
    }

private:
    route_parameters& current_;
    route_parameters outer_;
};

} // namespace
} // namespace detail

router::router() = default;
router::router(const router& other) = default;
router::router(router&& other) noexcept = default;
router& router::operator=(const router& other) = default;
router& router::operator=(router&& other) noexcept = default;
router::~router() = default;

router& router::add(std::string_view method, std::string_view pattern, handler answer) {
    using namespace detail;
    if (!is_token(method)) refuse_route(pattern, "has a method that is not a token");
    if (!answer) refuse_route(pattern, "has no handler");
    route made{std::string(method), {}, std::move(answer)};
    if (nodes_.empty()) nodes_.emplace_back();
    std::size_t at = 0;
    for (const pattern_segment& segment : parse_pattern(pattern)) {
        if (segment.kind != segment_kind::text) {
            if (std::ranges::count(made.parameters, segment.text) != 0) {
                refuse_route(pattern, "has two parameters of one name");
            }
            made.parameters.emplace_back(segment.text);
        }
        if (child_for(nodes_[at], segment) == 0) {
            nodes_.emplace_back();
            child_for(nodes_[at], segment) = nodes_.size() - 1;
        }
        at = child_for(nodes_[at], segment);
    }
    if (route_named(nodes_[at], method) != nullptr) {
        refuse_route(pattern, "matches the same paths as an earlier one for " + made.method);
    }
    nodes_[at].routes.push_back(std::move(made));
    return *this;
}

void router::operator()(request& asked, response& answer) const {
    using namespace detail;
    const request_head& head = asked.state_->reader.head();
    const parameters_guard guard(asked.state_->parameters);
    auto& [names, values] = asked.state_->parameters;
    const auto search = [&](auto accept) {
        values.clear();
        return !nodes_.empty() && head.parts.path.starts_with('/') &&
               find_node(nodes_, nodes_.front(), path_cursor(head.parts), values, accept);
    };

    const route* found = nullptr;
    search([&](const route_node& node) {
        found = route_named(node, head.method);
        if (found == nullptr && head.method == "HEAD") found = route_named(node, "GET");
        if (found == nullptr) found = route_named(node, "*");
        return found != nullptr;
    });
    if (found != nullptr) {
        names = found->parameters;
        found->answer(asked, answer);
        return;
    }

    std::set<std::string_view> allowed;
    search([&](const route_node& node) {
        for (const route& each : node.routes) allowed.insert(each.method);
        return false;
    });
    if (allowed.contains("GET")) allowed.insert("HEAD");
    answer_unrouted(allowed, answer);
}

} // namespace gort::http
