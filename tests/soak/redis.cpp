// The Redis client and its work queue, against a server of this process's own.
#include "common/redis/local_redis.hpp"
#include "episodes.hpp"

#include <gort/redis.hpp>

#include <atomic>

namespace soak {
namespace {

redis::client new_redis_client() {
    static const example::local_redis server;
    return redis::client(
        {.address = server.address(), .connect_timeout = hang_limit, .reply_timeout = hang_limit});
}

count number_at(const redis::client& db, const std::string& key) {
    return std::stol(got(db.get({}, key)).value_or("0"));
}

/// Whatever is cancelled or cut off, replies reach the right callers, and no command runs twice.
count redis_commands(dice& random) {
    const redis::client db = new_redis_client();
    const std::string key = unique_name();
    const int each = any_size(random, 5);
    std::atomic<count> known{0};
    std::atomic<count> unknown{0};
    const std::int64_t link = got(db.call({}, {"CLIENT", "ID"})).integer();
    const bool cuts = roll(random, 4) == 0;
    in_parallel(random, any_size(random, 4), [&](int index, dice& own) {
        for (int i = 0; i < each; ++i) {
            if (cuts && index == 0 && i == each / 2) {
                require(got(db.session().call({}, {"CLIENT", "KILL", "ID", link})).integer() == 1);
            }
            const std::string_view text = letters(any_size(own, 17));
            const cancel_scope limit = roll(own, 2) == 0 ? briefly(own) : with_cancel({});
            const auto replies =
                db.run(limit, redis::pipeline().add({"ECHO", text}).add({"INCR", key}));
            if (replies) {
                require(replies->size() == 2 && replies->front().text() == text);
                ++known;
            } else if (replies.error() == redis::errc::outcome_unknown) {
                require(cuts || replies.error() == errc::deadline_exceeded);
                ++unknown;
            } else {
                require_error(replies, errc::deadline_exceeded);
            }
        }
    });
    while (cuts && !db.call({}, {"PING"})) yield(); // it may not have seen the cut yet
    const count stored = number_at(db, key);
    require(stored >= known && stored <= known + unknown);
    got(db.call({}, {"DEL", key}));
    return stored;
}

/// Sessions and blocking commands, which have connections of their own.
count redis_sessions(dice& random) {
    const redis::client db = new_redis_client();
    const std::string key = unique_name();
    const std::string list = unique_name();
    const int pairs = any_size(random, 2);
    got(db.set({}, key, 0));
    in_parallel(random, 2 * pairs, [&](int index, dice& own) {
        if (index % 2 == 0) {
            require_error(db.call(briefly(own), {"BLPOP", unique_name(), 0}),
                          errc::deadline_exceeded);
            require(got(db.call({}, {"BLPOP", list, 0}))[1].text() == "added");
            return;
        }
        const redis::client session = db.session();
        for (;;) {
            got(session.call({}, {"WATCH", key}));
            redis::pipeline change;
            change.add({"SET", key, number_at(session, key) + 1}).add({"RPUSH", list, "added"});
            const auto done = session.transact({}, change);
            if (done) return;
            require_error(done, redis::errc::aborted);
        }
    });
    require(number_at(db, key) == pairs && got(db.call({}, {"DEL", key, list})).integer() == 1);
    return pairs;
}

/// Some jobs fail once and some for good. With the short lease, one more consumer leaves early,
/// and jobs may be done twice; with the long one, none is.
count redis_queues(dice& random) {
    const bool is_orderly = roll(random, 4) != 0;
    const redis::queue jobs(
        new_redis_client(), unique_name(),
        {.lease = is_orderly ? hang_limit : 300ms, .retry_delay = 1ms, .max_deliveries = 1000});
    std::vector<std::string> bodies(static_cast<std::size_t>(any_size(random, 7)));
    for (std::size_t i = 0; i < bodies.size(); ++i) bodies[i] = std::to_string(i);
    std::vector<std::atomic<int>> done(bodies.size());
    const auto is_hopeless = [](std::size_t job) { return job % 11 == 5; };
    const auto work = [&](const context& running, int prefetch) {
        const auto on_error = [&](const redis::error& trouble) {
            if (is_orderly) fail(trouble.message());
        };
        const redis::consumer worker(running, jobs, {.prefetch = prefetch, .on_error = on_error});
        for (redis::message message : worker.messages()) {
            const std::size_t job = std::stoul(message.body());
            if (job % 7 == 3 && message.deliveries() == 1) {
                got(message.fail("planned"));
                continue;
            }
            ++done.at(job);
            got(is_hopeless(job) ? message.reject("planned") : message.ack());
        }
    };
    {
        wait_group workers;
        const cancel_scope running = with_cancel({});
        for (int left = any_size(random, 2); left != 0; --left) {
            workers.go(work, context(running), any_size(random, 5));
        }
        if (!is_orderly) workers.go([&, early = briefly(random)] { work(early, 8); });
        got(jobs.push({}, bodies.front()));
        got(jobs.push_all({}, std::span(bodies).subspan(1)));
        for (auto left = got(jobs.counts({})); left.waiting + left.pending != 0;) {
            sleep_for(2ms);
            left = got(jobs.counts({}));
        }
    }
    count hopeless = 0;
    for (std::size_t job = 0; job < done.size(); ++job) {
        require(is_orderly ? done[job] == 1 : done[job] >= 1);
        hopeless += is_hopeless(job) ? 1 : 0;
    }
    const auto dead = got(jobs.dead_letters({}, bodies.size()));
    require(std::ssize(dead) == hopeless);
    for (const redis::dead_letter& one : dead) require(got(jobs.revive({}, one.id)));
    require(got(jobs.counts({})).waiting == hopeless);
    got(jobs.redis().call({}, {"DEL", jobs.name(), jobs.dead_letter_name()}));
    return std::ssize(bodies);
}

const enrolment of_redis{
    {"Redis commands", redis_commands},
    {"Redis sessions", redis_sessions},
    {"Redis queues", redis_queues, 4},
};

} // namespace
} // namespace soak
