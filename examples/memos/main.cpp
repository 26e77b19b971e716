// A REST API for memos, on SQLite.
#include "common/http_server.hpp"
#include "store.hpp"

#include <nlohmann/json.hpp>

#include <strings.h>

#include <charconv>

namespace memos {
namespace {

namespace http = gort::http;
using nlohmann::json;

constexpr std::uint64_t longest_body = 64 << 10;
constexpr std::int64_t longest_page = 100;

constexpr std::string_view description = R"(Keeps memos in an SQLite file, by default memos.db.

  POST   /memos                   adds one, from {"text": "..."}
  GET    /memos?after=ID&limit=N  lists up to 100, oldest first
  GET    /memos/ID                shows one
  PUT    /memos/ID                replaces its text
  DELETE /memos/ID                deletes it

It has no passwords, so it answers only to its address, localhost and the name given as --domain.)";

json as_json(const memo& shown) {
    return {{"id", shown.id}, {"text", shown.text}, {"created", shown.created}};
}

void send_json(http::response& response, const json& value) {
    const std::string text = value.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
    response.set_header("Content-Type", "application/json").send(text);
}

std::int64_t number_in(std::string_view text, const std::string& name, std::int64_t least,
                       std::int64_t most = INT64_MAX) {
    std::int64_t number = 0;
    const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
    if (problem != std::errc() || end != text.end() || number < least || number > most) {
        throw http::error(400, name + " must be a whole number from " + std::to_string(least) +
                                   " to " + std::to_string(most));
    }
    return number;
}

std::int64_t id_in(const http::request& request) {
    return number_in(request.param("id"), "the id", 1);
}

std::string text_in(http::request& request) {
    // A page from another site cannot make a browser send this type.
    const std::string_view declared = request.header("Content-Type").value_or("");
    const std::string type(declared.substr(0, declared.find_first_of("; ")));
    if (strcasecmp(type.c_str(), "application/json") != 0) {
        throw http::error(415, "the Content-Type must be application/json");
    }
    request.set_max_body_size(longest_body);
    try {
        return json::parse(request.body()).at("text").get<std::string>();
    } catch (const json::exception& problem) {
        throw http::error(400, std::string(R"(expected {"text": "..."}: )") + problem.what());
    }
}

memo existing(std::optional<memo> found) {
    if (!found) throw http::error(404, "there is no such memo");
    return *std::move(found);
}

http::router routes_for(const store& all) {
    http::router routes;
    routes.post("/memos", [&all](http::request& request, http::response& response) {
        const memo added = all.add(text_in(request));
        response.set_status(201).set_header("Location", "/memos/" + std::to_string(added.id));
        send_json(response, as_json(added));
    });
    routes.get("/memos", [&all](http::request& request, http::response& response) {
        const std::int64_t after = number_in(request.query("after").value_or("0"), "after", 0);
        const std::optional<std::string> asked = request.query("limit");
        const std::int64_t limit =
            asked ? number_in(*asked, "limit", 1, longest_page) : longest_page;
        json page = json::array();
        for (const memo& each : all.list(after, limit)) page.push_back(as_json(each));
        send_json(response, page);
    });
    routes.get("/memos/{id}", [&all](http::request& request, http::response& response) {
        send_json(response, as_json(existing(all.find(id_in(request)))));
    });
    routes.put("/memos/{id}", [&all](http::request& request, http::response& response) {
        const std::int64_t id = id_in(request);
        send_json(response, as_json(existing(all.replace(id, text_in(request)))));
    });
    routes.remove("/memos/{id}", [&all](http::request& request, http::response& response) {
        existing(all.remove(id_in(request)));
        response.set_status(204);
    });
    return routes;
}

/// Answers a refusal in JSON too.
http::handler with_json_errors(http::handler inner) {
    return [inner = std::move(inner)](http::request& request, http::response& response) {
        try {
            inner(request, response);
        } catch (const http::error& refusal) {
            send_json(response.set_status(refusal.status()), {{"error", refusal.what()}});
        }
    };
}

} // namespace
} // namespace memos

int main(int argc, char** argv) {
    std::string path = "memos.db";
    std::string domain;
    std::optional<memos::store> all;
    const auto open = [&] {
        return memos::with_json_errors(
            gort::http::refusing_domains(memos::routes_for(all.emplace(path)), {domain}));
    };
    return example::run_http({.name = "memos",
                              .description = memos::description,
                              .default_address = "127.0.0.1:8081",
                              .flags = {{"database", "FILE", "where the memos are kept", &path},
                                        {"domain", "NAME", "a further name to answer to", &domain}},
                              .make_handler = open},
                             argc, argv);
}
