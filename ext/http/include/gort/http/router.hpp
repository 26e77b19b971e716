// A handler that picks another by method and path.
//
//     routes.get("/memos/{id}", show).remove("/memos/{id}", erase).get("/files/{path...}", fetch);
//
// `{name}` matches one segment that is not empty, and a final `{name...}` all that is left, even
// nothing. Where several routes match, the leftmost difference decides: text beats `{name}`, which
// beats `{name...}`. GET routes serve HEAD too. Otherwise the answer is 404, or 405 with Allow.
#pragma once

#include <gort/http/handler.hpp>

#include <string_view>
#include <utility>
#include <vector>

namespace gort::http {

namespace detail {
struct route_node;
}

class router {
public:
    router();
    router(const router& other);
    router(router&& other) noexcept;
    router& operator=(const router& other);
    router& operator=(router&& other) noexcept;
    ~router();

    /// The method "*" stands for all that have no route of their own. Throws std::invalid_argument
    /// for a malformed pattern, or one that the method has already.
    router& add(std::string_view method, std::string_view pattern, handler answer);

    router& get(std::string_view pattern, handler answer) {
        return add("GET", pattern, std::move(answer));
    }
    router& post(std::string_view pattern, handler answer) {
        return add("POST", pattern, std::move(answer));
    }
    router& put(std::string_view pattern, handler answer) {
        return add("PUT", pattern, std::move(answer));
    }
    router& patch(std::string_view pattern, handler answer) {
        return add("PATCH", pattern, std::move(answer));
    }
    /// DELETE.
    router& remove(std::string_view pattern, handler answer) {
        return add("DELETE", pattern, std::move(answer));
    }

    void operator()(request& asked, response& answer) const;

private:
    std::vector<detail::route_node> nodes_; // a tree of segments; the root is first
};

} // namespace gort::http
