// An HTTP read-through cache over Redis, in front of a slow table. cache.hpp shows its defences.
#include "cache.hpp"

#include "common/http_server.hpp"
#include "common/redis/flags.hpp"
#include "common/redis/local_redis.hpp"

#include <unistd.h>

#include <array>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

namespace {

namespace http = gort::http;

constexpr const char* description =
    "Serves GET /items/ID from a cache, and Prometheus's metrics at /metrics.";

constexpr const char* redis_conf =
#include "redis_conf.inc"
    ;

struct flag_texts {
    std::string redis;
    std::string redis_timeout = "1000";
    std::string prefix;
    std::string database;
    std::string connections = "16";
    std::string delay;
    std::string lifetime = "60000";
    std::string lock_time = "3000";
    std::string local_size = "64";
    std::string warm;
};

std::optional<cache::item_id> parse_id(std::string_view text) {
    cache::item_id id = 0;
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), id);
    if (failure != std::errc() || end != text.end()) return std::nullopt;
    return id;
}

/// The same path on another host may be another database.
std::string usual_prefix(const std::string& database) {
    if (database.empty()) return "cache:";
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(database));
    return "cache:" + std::string(host.data()) + ':' + path.string() + ':';
}

cache::settings settings_from(const flag_texts& given) {
    const auto time = [](const char* name, std::string_view text, int least) {
        return std::chrono::milliseconds(example::flag_number(name, text, least, 1'000'000'000));
    };
    const std::string usual_delay = given.database.empty() ? "20" : "0";
    const int megabytes = example::flag_number("local-size", given.local_size, 0, 1 << 20);
    cache::settings chosen{
        .database = {given.database,
                     example::flag_number("connections", given.connections, 1, 1000),
                     time("delay", given.delay.empty() ? usual_delay : given.delay, 0)},
        .shared = {example::redis_options(given.redis),
                   given.prefix.empty() ? usual_prefix(given.database) : given.prefix,
                   time("redis-timeout", given.redis_timeout, 1),
                   time("lock-time", given.lock_time, 100)},
        .lifetime = time("lifetime", given.lifetime, 1),
        .local_bytes = static_cast<std::size_t>(megabytes) << 20,
        .warm = {}};
    std::istringstream list(given.warm);
    for (std::string word; std::getline(list, word, ',');) {
        const auto id = parse_id(word);
        if (!id) throw std::invalid_argument("--warm takes ids, not '" + word + "'");
        chosen.warm.push_back(*id);
    }
    return chosen;
}

class service {
public:
    explicit service(cache::settings chosen) : items_(with_redis(std::move(chosen)), metrics_) {}

    void get_item(http::request& request, http::response& response) {
        const auto id = parse_id(request.param("id"));
        if (!id) throw http::error(400, "an item's id is a 64-bit integer");
        const auto start = gort::clock::now();
        try {
            const cache::answer found = items_.get(*id);
            durations_.observe(gort::clock::now() - start);
            response.set_header("X-Cache", cache::source_names[std::to_underlying(found.from)]);
            if (found.value) {
                response.set_header("Content-Type", "application/json").send(*found.value);
            } else {
                response.set_status(404).send("no such item\n");
            }
        } catch (const cache::overloaded& why) {
            durations_.observe(gort::clock::now() - start);
            response.set_status(503).set_header("Retry-After", "1");
            response.send(std::string(why.what()) + '\n');
        }
    }

    void get_metrics(http::response& response) const {
        response.set_header("Content-Type", gort::prometheus::content_type).send(metrics_.text());
    }

private:
    cache::settings with_redis(cache::settings chosen) {
        std::string& address = chosen.shared.redis.address;
        if (!address.empty()) return chosen;
        const example::temporary_directory files;
        const std::string path = files.path() + "/redis.conf";
        std::ofstream(path) << redis_conf;
        address = own_redis_.emplace(std::vector{path}).address();
        chosen.shared.redis.password.clear();
        std::cerr << "started a redis-server on " + address + '\n';
        return chosen;
    }

    std::optional<example::local_redis> own_redis_;
    gort::prometheus::registry metrics_;
    gort::prometheus::histogram durations_ =
        metrics_.add_histogram("cache_lookup_duration_seconds", "The time to find an item.");
    cache::read_through items_;
};

http::handler routes_for(const flag_texts& given) {
    const auto shared = std::make_shared<service>(settings_from(given));
    http::router routes;
    routes.get("/items/{id}", [shared](http::request& request, http::response& response) {
        shared->get_item(request, response);
    });
    routes.get("/metrics", [shared](http::request&, http::response& response) {
        shared->get_metrics(response);
    });
    return routes;
}

} // namespace

int main(int argc, char** argv) {
    flag_texts given;
    const std::vector<example::flag> flags{
        {"redis", "HOST:PORT",
         "without it, a redis-server is started; the password is in REDIS_PASSWORD", &given.redis},
        {"redis-timeout", "MS", "after which it does without Redis", &given.redis_timeout},
        {"prefix", "TEXT",
         "of its keys; caches with the same one share items (cache: for the sample, or else "
         "cache:HOST:PATH: of the database)",
         &given.prefix},
        {"database", "FILE",
         "has items(id, name, description); without it, a sample with ids 1 to 10000",
         &given.database},
        {"connections", "N", "the most database reads at once", &given.connections},
        {"delay", "MS", "added to each database read (20 for the sample, or else 0)", &given.delay},
        {"lifetime", "MS", "of an item, less up to a fifth", &given.lifetime},
        {"lock-time", "MS", "until the lock of a process that has died expires", &given.lock_time},
        {"local-size", "MIB", "of the in-process tier", &given.local_size},
        {"warm", "ID,ID...", "ids to load before listening", &given.warm}};
    return example::run_http({.name = "cache",
                              .description = description,
                              .default_address = "127.0.0.1:8080",
                              .flags = flags,
                              .make_handler = [&] { return routes_for(given); }},
                             argc, argv);
}
