#include "client.hpp"
#include "support/support.hpp"

namespace gort::test {
namespace {

/// Answers with the label, and then the parameters in brackets.
http::handler labelled(const std::string& label, const std::vector<std::string>& names = {}) {
    return [=](http::request& request, http::response& response) {
        std::string text = label;
        for (const std::string& name : names) text.append("[").append(request.param(name)) += ']';
        EXPECT_THROW(static_cast<void>(request.param("absent")), std::invalid_argument);
        response.set_header("Route", label).send(text);
    };
}

TEST(HttpRouter, PicksTheMostSpecificRoute) {
    http::router routes;
    routes.get("/{all...}", labelled("any", {"all"}))
        .get("/", labelled("root"))
        .get("/u/{id}", labelled("user", {"id"}))
        .get("/u/me", labelled("me"))
        .get("/u/", labelled("slash"))
        .get("/u/{id}/p/{post}", labelled("post", {"id", "post"}))
        .get("/{kind}/me/x", labelled("kind", {"kind"}))
        .get("/f/{path...}", labelled("file", {"path"}))
        .get("/a b", labelled("space"));
    const std::vector<std::pair<const char*, const char*>> cases{
        {"/", "root"},
        {"/u/7?x", "user[7]"},
        {"/u/me", "me"},
        {"/u/%6De", "me"},
        {"/u/", "slash"},
        {"/u", "any[u]"},
        {"/u/7/", "any[u/7/]"},
        {"/u/me/p/2", "post[me][2]"},
        {"/u//p/2", "any[u//p/2]"},
        {"/u/me/x", "kind[u]"},
        {"/u/a%2Fb/p/%2541", "post[a/b][%41]"},
        {"/u%2Fme", "any[u/me]"},
        {"/f/", "file[]"},
        {"/f/a/b%20c", "file[a/b c]"},
        {"/a%20b", "space"}};
    for (const auto& [target, expected] : cases)
        EXPECT_EQ(ask(routes, get_of(target)).body, expected) << target;
}

TEST(HttpRouter, PicksByMethod) {
    http::router routes;
    routes.get("/m/{id}", labelled("get", {"id"}))
        .remove("/m/{key}", labelled("delete", {"key"}))
        .post("/m/new", labelled("post"))
        .put("/any", labelled("put"))
        .patch("/any", labelled("patch"))
        .add("*", "/any", labelled("other"));
    EXPECT_EQ(ask(routes, get_of("/m/new")).body, "get[new]");
    EXPECT_EQ(ask(routes, head_of("DELETE", "/m/1")).body, "delete[1]");
    EXPECT_EQ(ask(routes, head_of("PUT", "/any")).body, "put");
    EXPECT_EQ(ask(routes, head_of("PATCH", "/any")).body, "patch");
    EXPECT_EQ(ask(routes, head_of("put", "/any")).body, "other");
    EXPECT_TRUE(mentions(converse(routes, head_of("HEAD", "/m/1")), {"Route: get"}));
    EXPECT_TRUE(mentions(ask(routes, head_of("PUT", "/m/new")).head,
                         {" 405 ", "Allow: DELETE, GET, HEAD, POST\r\n"}));
    EXPECT_EQ(ask(routes, get_of("/m")).status, 404);
    EXPECT_EQ(ask(routes, head_of("OPTIONS", "*")).status, 404);
    EXPECT_EQ(ask(http::router(), get_of("/")).status, 404);
}

TEST(HttpRouter, RefusesBadPatterns) {
    http::router routes;
    routes.get("/a/{b}", echo_body);
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "slash"},           {"a", "slash"},          {"/a{b}", "whole segment"},
        {"/{", "whole segment"}, {"/{}", "name"},         {"/{...}", "name"},
        {"/{a}{b}", "name"},     {"/{a...}/", "goes on"}, {"/{a}/{a}", "two parameters"},
        {"/a/..", "segment"},    {"/a/{c}", "earlier"}};
    for (const auto& each : cases) {
        const auto add = [&] { routes.get(each.first, echo_body); };
        EXPECT_TRUE(mentions(message_of<std::invalid_argument>(add), {each.first, each.second}));
    }
    EXPECT_THROW(routes.add("G T", "/", echo_body), std::invalid_argument);
    EXPECT_THROW(routes.get("/", nullptr), std::invalid_argument);
}

TEST(HttpRouter, AnInnerRouterGivesTheParametersBack) {
    http::router inner;
    inner.get("/{a}/{b}", [](http::request& request, http::response& response) {
        if (request.param("b") == "throw") throw http::error(400, "no");
        EXPECT_TRUE(response.write(request.param("a")));
    });
    http::router outer;
    outer.get("/u/{id...}", [&](http::request& request, http::response& response) {
        try {
            inner(request, response);
        } catch (const http::error&) {
            EXPECT_TRUE(response.write("caught"));
        }
        EXPECT_EQ(request.param("id"), request.path().substr(3));
    });
    EXPECT_EQ(ask(outer, get_of("/u/7")).body, "u");
    EXPECT_EQ(ask(outer, get_of("/u/throw")).body, "caught");
    EXPECT_EQ(ask(outer, get_of("/u/7/8")).status, 404);
}

TEST(HttpHosts, RefusesOtherDomains) {
    const http::handler guarded = http::refusing_domains(echo_body, {"own.example"});
    const auto status_for = [&](const std::string& host) {
        return ask(guarded, "GET / HTTP/1.1\r\nHost: " + host + "\r\n\r\n").status;
    };
    for (const char* host : {"LocalHost:1", "127.0.0.1", "[::1]", "[::1]:80", "Own.Example:80"})
        EXPECT_EQ(status_for(host), 200) << host;
    for (const char* host : {"example", "localhost.example", "127.0.0.1.example:80"})
        EXPECT_EQ(status_for(host), 421) << host;
}

} // namespace
} // namespace gort::test
