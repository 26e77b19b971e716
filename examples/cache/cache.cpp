#include "cache.hpp"

#include <gort/sleep.hpp>
#include <gort/task_group.hpp>

#include <algorithm>
#include <iostream>
#include <mutex>
#include <random>
#include <shared_mutex>

namespace cache {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr milliseconds local_lifetime = 1s;
constexpr milliseconds negative_lifetime = 5s;
constexpr milliseconds chore_period = 500ms;
constexpr std::size_t max_hot = 100;
constexpr int uses_to_be_hot = 5; // in one period

/// From 80% to 100% of `length`, so that what was loaded together does not expire together.
milliseconds jittered(milliseconds length) {
    static gort::mutex lock;
    static std::minstd_rand random(std::random_device{}());
    const std::lock_guard hold(lock);
    return length -
           milliseconds(std::uniform_int_distribution<std::int64_t>(0, length.count() / 5)(random));
}

/// Runs `work` for each id, on half of the database's connections at most.
void for_each_id(const gort::context& ctx, std::span<const item_id> ids, int connections,
                 const std::function<void(item_id)>& work) {
    gort::with_tasks(ctx, [&](gort::task_group& group) {
        group.set_limit(std::max(connections / 2, 1));
        for (const item_id id : ids) {
            if (!group.context().err()) group.go([&work, id] { work(id); });
        }
    });
}

} // namespace

read_through::read_through(const settings& chosen, gort::prometheus::registry& metrics)
    : settings_(chosen), database_(chosen.database, metrics), shared_(chosen.shared, metrics),
      local_(chosen.local_bytes),
      shed_(metrics.add_counter("cache_shed_total", "Requests refused, to spare the database.")),
      refreshes_(
          metrics.add_counter("cache_refreshes_total", "Hot items reloaded before expiry.")) {
    const auto answers =
        metrics.add_counters("cache_answers_total", "Requests, by what answered.", {"source"});
    for (const std::string_view name : source_names) answers_.push_back(answers.with({name}));
    computed_.push_back(metrics.compute_gauge(
        "cache_hit_ratio", "The share of answers, since the start, that needed no database.",
        [this] {
            const double misses = answers_[std::to_underlying(source::database)].value();
            double all = 0;
            for (const auto& each : answers_) all += each.value();
            return all == 0 ? 0 : 1 - (misses / all);
        }));
    computed_.push_back(
        metrics.compute_gauge("cache_local_bytes", "The in-process tier's size.",
                              [this] { return static_cast<double>(local_.bytes()); }));
    update_filter();
    shared_.probe();
    warm(chosen.warm);
    every_period("probe", [this] { shared_.probe(); });
    every_period("filter", [this] { update_filter(); });
    every_period("refresh", [this] { refresh_hot(); });
}

answer read_through::get(item_id id) {
    try {
        answer found = look_up(id);
        answers_[std::to_underlying(found.from)].add();
        return found;
    } catch (const overloaded&) {
        shed_.add();
        throw;
    }
}

bool read_through::may_exist(item_id id) {
    const std::shared_lock hold(filter_lock_);
    return !filter_ || filter_->may_contain(id);
}

answer read_through::look_up(item_id id) {
    if (!may_exist(id)) return {nullptr, source::filter};
    if (std::optional<item> held = local_.find(id)) return {*std::move(held), source::local};
    // The fetch ignores its own client's hanging up, since others may be waiting for it.
    return fetches_.call(id, [&] { return fetch(id); }).value;
}

answer read_through::fetch(item_id id) {
    // A flight may have landed since the caller looked.
    if (std::optional<item> held = local_.find(id)) return {*std::move(held), source::local};

    const auto give_up_at = gort::clock::now() + (2 * settings_.shared.lock_time);
    for (milliseconds pause = 2ms;; pause = std::min(2 * pause, 50ms)) {
        const auto asked_at = gort::clock::now();
        sighting seen = shared_.find_or_lock(id, 0ms);
        switch (seen.what) {
        case sighting::kind::found:
            local_.store(id, seen.value, asked_at + std::min(seen.time_left, local_lifetime));
            return {std::move(seen.value), source::redis};
        case sighting::kind::ours_to_load:
            return {load_and_share(id, seen.token), source::database};
        case sighting::kind::unavailable: {
            // The local tier stands in for Redis, so it keeps the item for as long as that would.
            item value = database_.read(id);
            local_.store(id, value, gort::clock::now() + lifetime_of(value));
            return {std::move(value), source::database};
        }
        case sighting::kind::being_loaded:
            if (asked_at >= give_up_at)
                throw overloaded("another process is slow to load the item");
            gort::sleep_for(pause);
        }
    }
}

item read_through::load_and_share(item_id id, const std::string& token) {
    // The lock is to expire if this process dies, and not because the database is slow.
    gort::wait_group keeper;
    const gort::cancel_scope loading = gort::with_cancel({});
    keeper.go([&, until = gort::context(loading)] {
        while (gort::sleep_for(until, settings_.shared.lock_time / 3)) shared_.keep_lock(id, token);
    });
    try {
        item value = database_.read(id);
        const milliseconds lifetime = lifetime_of(value);
        local_.store(id, value, gort::clock::now() + std::min(lifetime, local_lifetime));
        shared_.store(id, value, lifetime, token);
        return value;
    } catch (...) {
        shared_.unlock(id, token);
        throw;
    }
}

milliseconds read_through::lifetime_of(const item& value) const {
    return jittered(value ? settings_.lifetime : std::min(settings_.lifetime, negative_lifetime));
}

void read_through::warm(std::vector<item_id> ids) {
    for (const item_id id : shared_.hot_ids()) ids.push_back(id);
    try {
        for_each_id(running_, ids, settings_.database.connections,
                    [this](item_id id) { std::ignore = look_up(id); });
    } catch (const overloaded& why) {
        std::cerr << std::string("starting cold: ") + why.what() + '\n';
    }
}

// Under the same lock as a miss, so one process does it for all, while the old value is still
// served.
void read_through::refresh_hot() {
    const std::vector<item_id> hot = local_.take_hottest(max_hot, uses_to_be_hot);
    shared_.note_hot(hot, max_hot);
    const milliseconds margin = std::max(settings_.lifetime / 5, 2 * chore_period);
    for_each_id(running_, hot, settings_.database.connections, [&](item_id id) {
        const sighting seen = shared_.find_or_lock(id, margin);
        if (seen.what != sighting::kind::ours_to_load) return;
        load_and_share(id, seen.token);
        refreshes_.add();
    });
}

// A filter that may lack a new row would deny that it exists, so it is dropped if a scan fails.
void read_through::update_filter() {
    const auto replace = [this](std::optional<bloom_filter> fresh) {
        const std::lock_guard hold(filter_lock_);
        filter_ = std::move(fresh);
    };
    try {
        if (auto fresh = database_.filter_if_changed()) replace(std::move(fresh));
    } catch (...) {
        replace(std::nullopt);
        throw;
    }
}

void read_through::every_period(const char* name, std::function<void()> chore) {
    chores_.go({.name = name}, [this, name, work = std::move(chore)] {
        for (std::string last_failure; gort::sleep_for(running_, chore_period);) {
            try {
                work();
                last_failure.clear();
            } catch (const std::exception& failure) {
                if (std::exchange(last_failure, failure.what()) == failure.what()) continue;
                std::cerr << std::string(name) + ": " + failure.what() + '\n';
            }
        }
    });
}

} // namespace cache
